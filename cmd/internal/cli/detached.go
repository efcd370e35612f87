package cli

import (
	"context"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/detach"
	"github.com/gemdeck/gemdeck/server/jobs"
)

// An agent's shell kills a command that outlasts its time-out, often sooner than a
// picture takes. So a paid command that no person watches runs in a detached copy
// of itself. The copy is sent the text of stdin, and answers in frames. After the last
// it is sent a receipt, without which its result is kept for a retry.

// frame is a piece of a copy's output, or its exit code. One stream keeps them in order.
type frame struct {
	Out, Err []byte
	Exit     *int
}

// mayDetach reports whether a copy would see the same files, and need no terminal.
func mayDetach(out *printer, args []string) bool {
	ownFile := regexp.MustCompile(`(^|^-\w|[=@,]|://)/(dev|proc/self)/`) // such as /dev/stdin, but not ~/dev/a.png
	return !out.OutIsTerminal() && !out.ErrIsTerminal() && !slices.ContainsFunc(args, ownFile.MatchString)
}

// followCopy shows what a copy prints, and ends as it does. When ctx ends, the copy is told to stop.
func followCopy(ctx context.Context, out *printer, process detach.Copy, stdin string) error {
	defer process.Out.Close()
	defer process.Err.Close()
	defer process.In.Close()
	defer context.AfterFunc(ctx, func() { _ = process.In.Close() })()
	var crashReport sync.WaitGroup
	defer crashReport.Wait()
	crashReport.Go(func() { _, _ = io.Copy(out.Err, process.Err) })

	_ = json.NewEncoder(process.In).Encode([]byte(stdin)) // a copy that has gone shows below
	var unwritten error
	for frames := json.NewDecoder(process.Out); ; {
		var f frame
		if err := frames.Decode(&f); err != nil {
			return call.Errorf(call.APIError, "the process that ran this command was ended; a request that had been sent counts at its estimate")
		}
		if len(f.Out) > 0 && unwritten == nil {
			_, unwritten = out.Out.Write(f.Out)
		}
		_, _ = out.Err.Write(f.Err)
		if f.Exit != nil {
			_ = json.NewEncoder(process.In).Encode(unwritten == nil) // as above
			return exit.Reported(*f.Exit)
		}
	}
}

// runAsCopy runs a command for the process that follows it, and cancels it when that one goes.
func runAsCopy(ctx context.Context, out *printer, command func(ctx context.Context, stdin string) error) error {
	frames, stderr := &frameWriter{to: json.NewEncoder(out.Out)}, out.Err
	out.Out, out.Err = frameStream{frames, false}, frameStream{frames, true}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lost := func() {}
	ctx = jobs.WithReceipt(ctx, func(report func()) { lost = report })

	var stdin []byte
	follower, receipt, err := json.NewDecoder(out.In), make(chan bool, 1), context.Canceled
	started := follower.Decode(&stdin) == nil
	go func() { // nothing can wake a blocked read, so this may end only with the process
		defer cancel()
		var delivered bool
		_ = follower.Decode(&delivered) // a follower that has gone got nothing
		receipt <- delivered
	}()
	if started {
		err = command(ctx, string(stdin))
	}
	code := out.exitCode(err)
	if frames.send(frame{Exit: &code}) != nil || !<-receipt {
		lost()
	}
	out.Err = stderr
	return exit.Reported(code)
}

type frameWriter struct {
	mu sync.Mutex
	to *json.Encoder
}

func (w *frameWriter) send(f frame) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Encode(f)
}

type frameStream struct {
	frames *frameWriter
	isErr  bool
}

func (s frameStream) Write(p []byte) (int, error) {
	if s.isErr {
		return len(p), s.frames.send(frame{Err: p})
	}
	return len(p), s.frames.send(frame{Out: p})
}
