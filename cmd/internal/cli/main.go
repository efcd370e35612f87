// Package cli is gemdeck's command line. Each command is a constructor that takes
// what it needs, and root.go joins them.
package cli

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/pkg/browser"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
)

// Main runs the command line of this process, and returns its exit code.
func Main(version string) int {
	log.SetOutput(io.Discard)                 // the Gemini SDK logs notices meant for programmers, which would land on the dashboard
	browser.Stdout, browser.Stderr = nil, nil // so would a viewer's chatter
	a := &app{printer: &printer{Streams: &term.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}}, getenv: os.Getenv, version: version}
	os.Stdout = os.Stderr // the WebAssembly codecs print there, and only results and protocol may reach the real one
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	// Asking for SIGPIPE turns it into a failed write, so a reader that has
	// gone cannot take a paid call with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)

	// The command runs beside this loop, so that a second Ctrl-C can abandon it.
	ended := make(chan int, 1)
	go func() { ended <- a.run(ctx, os.Args[1:]) }()
	for {
		select {
		case code := <-ended:
			return code
		case received := <-signals:
			switch {
			case received != os.Interrupt:
			case ctx.Err() != nil:
				return exit.Cancelled
			case a.paidCallsInFlight() > 0:
				a.Notef("\nFinishing what is already paid for. Press Ctrl-C again to abandon it.")
			}
			stop()
		}
	}
}
