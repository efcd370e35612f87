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
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/server/detach"
)

// Main runs the command line of this process, and returns its exit code.
func Main(version string) int {
	args, isCopy := os.Args[1:], false
	switch {
	case len(args) == 0:
	case args[0] == detach.CopyArg:
		args, isCopy = args[1:], true
	case args[0] == detach.LauncherArg:
		if detach.Launch(args[1:]) != nil {
			return exit.Failure
		}
		return 0
	}
	log.SetOutput(io.Discard)                 // the Gemini SDK logs notices meant for programmers, which would land on the dashboard
	browser.Stdout, browser.Stderr = nil, nil // so would a viewer's chatter
	out := &printer{Streams: &term.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}}
	os.Stdout = os.Stderr // the WebAssembly codecs print there, and only results and protocol may reach the real one
	proc := process{version: version, getenv: os.Getenv, now: time.Now, args: args, isCopy: isCopy}
	proc.notice = out.notice
	w := wire(proc)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	// Asking for SIGPIPE turns it into a failed write, so a reader that has
	// gone cannot take a paid call with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	suspensions := make(chan os.Signal, 1)
	notifySuspend(suspensions)

	// The command runs beside this loop, so that a second Ctrl-C can abandon it.
	ended := make(chan int, 1)
	go func() { ended <- run(ctx, out, proc, w) }()
	for {
		select {
		case code := <-ended:
			return code
		case <-suspensions:
			w.whileUnlocked(suspend)
		case received := <-signals:
			switch {
			case received != os.Interrupt:
			case ctx.Err() != nil:
				return exit.Cancelled
			case w.paidCallsInFlight() > 0:
				out.Notef("\nFinishing what is already paid for. Press Ctrl-C again to abandon it.")
			}
			stop()
		}
	}
}

// run runs one command line, waits for paid work to be saved, and returns the exit code.
func run(ctx context.Context, out *printer, proc process, w *wiring) int {
	root, accepted := newRootCommand(out, proc, w), false
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		accepted = w.homeErr == nil
		return w.homeErr
	}
	root.SetArgs(proc.args)
	cmd, err := root.ExecuteContextC(ctx)
	if !accepted && err != nil {
		err = exit.Usagef("%v\nRun `%s --help` for usage.", err, cmd.CommandPath())
	}
	code := out.exitCode(err)
	if err := w.close(); err != nil {
		out.Notef("warning: %v", err)
	}
	return code
}
