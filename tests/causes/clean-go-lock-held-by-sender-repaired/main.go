package main

import (
	"context"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

type watcher struct {
	lock   sync.Mutex
	events chan string
}

func (w *watcher) reportRemoval(ctx context.Context) {
	w.lock.Lock()
	defer w.lock.Unlock()
	select {
	case w.events <- "removed":
	case <-ctx.Done():
	}
}

func (w *watcher) closeWatches() {
	w.lock.Lock()
	defer w.lock.Unlock()
}

func exportMetrics() {
	for range time.Tick(time.Second) {
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	w := &watcher{events: make(chan string)}
	go exportMetrics()
	go w.reportRemoval(ctx)
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	server := &http.Server{Addr: "127.0.0.1:" + os.Getenv("PORT")}
	go server.ListenAndServe()
	<-ctx.Done()
	server.Shutdown(context.Background())
	w.closeWatches()
}
