package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"charm.land/bubbles/v2/spinner"
	"github.com/charmbracelet/x/ansi"

	"github.com/gemdeck/gemdeck/server/engine"
)

// cliClient names the command line in the ledger.
const cliClient = "cli"

// callEngine runs an operation as the command line, with a spinner when stderr is a terminal.
func callEngine[Request, Result any](ctx context.Context, a *app, operation func(context.Context, engine.Caller, Request) (Result, error), req Request) (Result, error) {
	progress, stop := a.spin()
	defer stop()
	return operation(ctx, engine.Caller{Client: cliClient, Progress: progress}, req)
}

// spin shows what is being done, and for how long, on one line that stop clears.
func (a *app) spin() (progress func(doing string), stop func()) {
	if !isTerminal(a.stderr) {
		return func(string) {}, func() {}
	}
	var latest atomic.Value
	latest.Store("Working")
	done := make(chan struct{})
	var spinning sync.WaitGroup
	spinning.Go(func() {
		const clearLine = "\r" + ansi.EraseEntireLine
		defer fmt.Fprint(a.stderr, clearLine)
		began, style := time.Now(), spinner.MiniDot
		for frame := 0; ; frame++ {
			select {
			case <-done:
				return
			case <-time.After(style.FPS):
				fmt.Fprintf(a.stderr, "%s%s %.64s %v", clearLine, style.Frames[frame%len(style.Frames)], latest.Load(), time.Since(began).Truncate(time.Second))
			}
		}
	})
	return func(doing string) { latest.Store(printable(doing)) }, func() { close(done); spinning.Wait() }
}
