package main

import (
	"context"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type worker struct{ quit chan struct{} }

func (w *worker) sendHeartbeats(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-w.quit:
	}
}

func (w *worker) stopHeartbeats() {
	time.Sleep(100 * time.Millisecond)
	w.quit <- struct{}{}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	w := &worker{quit: make(chan struct{})}
	go w.sendHeartbeats(ctx)
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	server := &http.Server{Addr: "127.0.0.1:" + os.Getenv("PORT")}
	go server.ListenAndServe()
	<-ctx.Done()
	server.Shutdown(context.Background())
	w.stopHeartbeats()
}
