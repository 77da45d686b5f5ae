// Serves requests that never end. On SIGTERM it returns without waiting for them.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	server := &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		fmt.Println("got a slow one")
		select {}
	})}
	go func() {
		<-stop
		server.Shutdown(context.Background())
	}()
	fmt.Printf("port %d\nready as %d\n", listener.Addr().(*net.TCPAddr).Port, os.Getpid())
	server.Serve(listener)
}
