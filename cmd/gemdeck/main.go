// Gemdeck lets coding agents see, hear and create through Gemini models, within
// a daily budget. It is an MCP server, a command line and a dashboard.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/pkg/browser"
)

// version is set by the linker.
var version = "dev"

func main() {
	log.SetOutput(io.Discard)                 // the Gemini SDK logs notices meant for programmers, which would land on the dashboard
	browser.Stdout, browser.Stderr = nil, nil // so would a viewer's chatter
	a := newApp(os.Stdin, os.Stdout, os.Stderr, os.Getenv)
	os.Stdout = os.Stderr // the WebAssembly codecs print there, and only results and protocol may reach the real one
	ctx, stop := context.WithCancel(context.Background())

	// Asking for SIGPIPE turns it into a failed write, so a reader that has
	// gone cannot take a paid call with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		if <-signals == os.Interrupt && a.paidCallsInFlight() > 0 {
			fmt.Fprintln(a.stderr, "\nFinishing what is already paid for. Press Ctrl-C again to abandon it.")
		}
		stop()
		for received := range signals {
			if received == os.Interrupt {
				os.Exit(exitCancelled)
			}
		}
	}()

	os.Exit(a.run(ctx, os.Args[1:]))
}
