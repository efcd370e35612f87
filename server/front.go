package server

import (
	"bufio"
	"context"
	"io"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/server/detach"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/message"
)

const (
	readBuffer = 32 << 10
	// clientPoll is how soon the death of a client is noticed when something else holds its pipe.
	clientPoll = 500 * time.Millisecond
	// pipedWithin tells a script from a client that hangs up. A script's input ends
	// right behind its last request, and it still reads the answers.
	pipedWithin = 10 * time.Millisecond
	// pipedGrace lets a script's requests get as far as being sent.
	pipedGrace = 5 * time.Second
)

// Stdio is the connection to a stdio client, and the means of outliving it.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
	// StartWorker starts a process that calls [Server.ServeWorker]. If it is nil or fails, calls run in this one.
	StartWorker func() (detach.Copy, error)
	// ClientHasEnded, if set, tells whether the client's process has.
	ClientHasEnded func() bool
}

// front is the process that a stdio client starts, and may kill at any moment. It
// answers the handshake and the lists itself, and relays tool calls to a worker.
type front struct {
	server  *Server
	session *stdioSession
	client  *message.Writer
	relay   *relay
	// hangUp stops the serving, and all that has not been sent.
	hangUp context.CancelFunc

	mu       sync.Mutex
	own      map[string]context.CancelFunc // the requests that it answers itself, by the key of their id
	stopping bool
	answers  sync.WaitGroup
}

// ServeStdio serves one client until it leaves or ctx is done. It returns once paid
// work is saved, or at once if the client has died: the worker needs no front for that.
func (s *Server) ServeStdio(ctx context.Context, stdio Stdio) {
	if stdio.ClientHasEnded == nil {
		stdio.ClientHasEnded = func() bool { return false }
	}
	s.transport = engine.Stdio
	s.engine.CollectOrphans()
	f := &front{server: s, client: message.NewWriter(stdio.Out), own: map[string]context.CancelFunc{}}
	ctx, f.hangUp = context.WithCancel(ctx)
	defer f.hangUp()
	ctx, session, closeSession := s.openSession(ctx, f.client)
	f.session, f.relay = session, newRelay(s, stdio, f.client, f.hangUp)

	// Neither a blocked read nor a blocked write can be woken, so these two may end only with the process.
	go f.listen(ctx, stdio.In)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		<-ctx.Done()
		f.mu.Lock()
		f.stopping = true
		f.mu.Unlock()
		f.relay.close()
		f.answers.Wait()
		closeSession()
	}()
	for !stdio.ClientHasEnded() {
		select {
		case <-ended:
			return
		case <-time.After(clientPoll):
		}
	}
}

func (f *front) listen(ctx context.Context, in io.Reader) {
	defer f.hangUp()
	lines := bufio.NewReaderSize(in, readBuffer)
	for {
		idleSince := time.Now()
		m, err := f.server.allowance.ReadLine(ctx, lines)
		if err != nil {
			if time.Since(idleSince) < pipedWithin {
				defer time.AfterFunc(pipedGrace, f.relay.stopCalls).Stop()
				f.relay.awaitAnswers(ctx)
			}
			return
		}
		f.receive(ctx, m)
		m.Release()
	}
}

func (f *front) receive(ctx context.Context, m message.Message) {
	switch id, method := idOf(m), mcp.MCPMethod(m.Method); {
	case m.TooLarge != nil:
		f.background(func() { f.send(tooLarge(m)) })
	case id.IsNil():
		f.notify(ctx, m)
	case method == "":
		if !f.session.hear(id.String(), m.Body) {
			f.relay.pass(m)
		}
	case method == mcp.MethodToolsCall:
		f.noteModernClient(m)
		f.relay.call(id, m)
	case method == mcp.MethodInitialize: // before whatever follows it
		f.relay.remember(m)
		f.send(f.server.mcp.HandleMessage(ctx, m.Body))
	default:
		f.answer(ctx, id.String(), m)
	}
}

// notify handles a notification, or something malformed, to which mcp-go has an answer.
func (f *front) notify(ctx context.Context, m message.Message) {
	if response := f.server.mcp.HandleMessage(ctx, m.Body); response != nil {
		f.background(func() { f.send(response) })
		return
	}
	if mcp.MCPMethod(m.Method) == mcp.MethodNotificationCancelled {
		key := subjectOf(m).String()
		f.forget(key)
		f.relay.forget(key)
	}
	f.relay.pass(m)
}

func (f *front) answer(ctx context.Context, key string, m message.Message) {
	ctx, cancel := context.WithCancel(ctx)
	f.mu.Lock()
	f.own[key] = cancel
	f.mu.Unlock()
	f.background(func() {
		if response := f.server.mcp.HandleMessage(ctx, m.Body); f.forget(key) {
			f.send(response)
		}
	})
}

// forget ends one of the front's own requests, and reports whether it was still wanted.
func (f *front) forget(key string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	cancel, wanted := f.own[key]
	if delete(f.own, key); wanted {
		cancel()
	}
	return wanted
}

// background keeps work from the reader, which a client that writes before it reads would block.
func (f *front) background(work func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.stopping {
		f.answers.Go(work)
	}
}

func (f *front) send(response any) {
	if response != nil && f.client.Send(response) != nil {
		f.hangUp()
	}
}

// noteModernClient lists a client whose first word is a call, which from 2026-07-28 needs no handshake.
func (f *front) noteModernClient(m message.Message) {
	if f.session.GetClientInfo().Name != "" {
		return
	}
	params := paramsOf[struct {
		Meta *mcp.Meta `json:"_meta"`
	}](m)
	if info := params.Meta.ClientInfo(); info != nil {
		f.session.SetClientInfo(*info)
		f.server.sawClient(info.Name)
	}
}
