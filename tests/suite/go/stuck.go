// Stops slowly, or never. The argument chooses: slow, crowd (never, among many goroutines) or catch (never, and it
// handles SIGQUIT).
package main

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

func idle() {
	for range time.Tick(time.Hour) {
	}
}

func flushQueue(stopping <-chan struct{}, group *sync.WaitGroup) {
	defer group.Done()
	<-stopping
	if os.Args[1] == "slow" {
		time.Sleep(time.Second)
	} else {
		make(chan int) <- 1
	}
}

func main() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	if os.Args[1] == "catch" {
		signal.Notify(signals, syscall.SIGQUIT)
	}
	var group sync.WaitGroup
	group.Add(1)
	stopping := make(chan struct{})
	go flushQueue(stopping, &group)
	for range 2000 {
		go idle()
	}
	fmt.Println("ready")
	<-signals
	fmt.Fprintln(os.Stderr, "stopping")
	close(stopping)
	group.Wait()
	fmt.Fprintln(os.Stderr, "stopped")
}
