package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/gemdeck/gemdeck/server/engine"
)

const (
	// stdioWorkers is the most that mcp-go allows.
	stdioWorkers = 100
	// spareWorkers stay free of slow calls, for the quick ones.
	spareWorkers = 10
	stdioQueue   = 10_000
	// closingGrace lets a request that was piped in, with the input closed
	// behind it, get as far as being sent.
	closingGrace = 2 * time.Second
)

// ServeStdio serves one client until its input ends or ctx is done, and returns
// once every call in progress is answered. A process can do so only once at a time.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	s.transport = engine.Stdio
	s.engine.CollectOrphans()
	stdio := mcpserver.NewStdioServer(s.mcp)
	mcpserver.WithWorkerPoolSize(stdioWorkers)(stdio)
	mcpserver.WithQueueSize(stdioQueue)(stdio)
	err := stdio.Listen(ctx, endWatcher{&lineCutter{Reader: in, limit: maxMessageBytes}, &s.closedAt}, out)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// occupyWorker accounts for a call that holds one of the stdio workers, and
// reports whether they are running out. The context returned outlives the end
// of input by closingGrace; a cancellation by the client ends it at once.
func (s *Server) occupyWorker(request context.Context) (ctx context.Context, crowded bool, leave func()) {
	if s.transport != engine.Stdio {
		return request, false, func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(request))
	cancelInTime := func() {
		if closed := s.closedAt.Load(); closed != nil && time.Since(*closed) < closingGrace {
			time.AfterFunc(closingGrace-time.Since(*closed), cancel)
		} else {
			cancel()
		}
	}
	if request.Err() != nil { // cancelled in the queue: it must not get a head start
		cancelInTime()
	}
	stop := context.AfterFunc(request, cancelInTime)
	return ctx, s.waiting.Add(1) > stdioWorkers-spareWorkers, func() {
		s.waiting.Add(-1)
		stop()
		cancel()
	}
}

// endWatcher notes when its reader ends.
type endWatcher struct {
	io.Reader
	endedAt *atomic.Pointer[time.Time]
}

func (w endWatcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil {
		w.endedAt.CompareAndSwap(nil, new(time.Now()))
	}
	return n, err
}

// lineCutter drops what a line has beyond the limit. mcp-go would keep all of it, several
// times over; the truncated line fails to parse instead, and the other calls live on.
type lineCutter struct {
	io.Reader
	limit, length int
}

func (c *lineCutter) Read(p []byte) (kept int, err error) {
	for n := 0; kept == 0 && err == nil && len(p) > 0; {
		n, err = c.Reader.Read(p)
		for piece := range bytes.Lines(p[:n]) {
			text, ends := bytes.CutSuffix(piece, []byte("\n"))
			taken := copy(p[kept:], text[:min(len(text), c.limit-c.length)])
			kept, c.length = kept+taken, c.length+taken
			if ends {
				p[kept], kept, c.length = '\n', kept+1, 0
			}
		}
	}
	return kept, err
}
