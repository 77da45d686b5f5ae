// A server that holds each request for ?ms=. With the argument "waits" it waits for Shutdown; without, main returns.
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

func work(response http.ResponseWriter, request *http.Request) {
	fmt.Println("holding")
	milliseconds, _ := strconv.Atoi(request.URL.Query().Get("ms"))
	time.Sleep(time.Duration(milliseconds) * time.Millisecond)
	fmt.Fprint(response, "ok")
}

func main() {
	signalled, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer release()
	server := &http.Server{Addr: "127.0.0.1:" + os.Getenv("PORT"), Handler: http.HandlerFunc(work)}
	drained := make(chan error)
	go func() {
		<-signalled.Done()
		drained <- server.Shutdown(context.Background())
	}()
	if err := server.ListenAndServe(); err != http.ErrServerClosed {
		panic(err)
	}
	if os.Args[1] == "waits" {
		<-drained
	}
}
