package main

import (
	"context"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func enqueueTasks(ctx context.Context, tasks chan<- int, done chan<- struct{}) {
	<-ctx.Done()
	time.Sleep(200 * time.Millisecond)
	tasks <- 1
	close(done)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	tasks := make(chan int, 1)
	done := make(chan struct{})
	go enqueueTasks(ctx, tasks, done)
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	server := &http.Server{Addr: "127.0.0.1:" + os.Getenv("PORT")}
	go server.ListenAndServe()
	<-ctx.Done()
	server.Shutdown(context.Background())
	<-done
	close(tasks)
}
