package server

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/server/message"
)

// A front speaks plain MCP to its worker, and these notifications.
const (
	// methodReplay holds a request of the client's that set state, to repeat without an answer.
	methodReplay mcp.MCPMethod = "gemdeck/replay"
	// methodDelivered says that a request's answer was written to a client that was still there.
	methodDelivered mcp.MCPMethod = "gemdeck/delivered"
	// methodStop cancels the unsent work of a client that still waits for its answers.
	methodStop mcp.MCPMethod = "gemdeck/stop"
)

const idInUse = "that id belongs to a request that is still running"

// worker runs the tool calls of one front.
type worker struct {
	server  *Server
	session *stdioSession
	answers recentAnswers

	mu       sync.Mutex
	running  map[string]*runningCall // by the key of their id
	stopping bool
	calls    sync.WaitGroup
}

type runningCall struct {
	cancel context.CancelFunc
	// unwanted is set when the client cancels, and must then get no answer.
	unwanted bool
}

// ServeWorker runs the calls that a front sends, until its input ends or ctx is
// done. It then cancels them, and returns once they have ended.
func (s *Server) ServeWorker(ctx context.Context, in io.Reader, out io.Writer) {
	ctx, session, closeSession := s.openSession(ctx, message.NewWriter(out))
	defer closeSession()
	ctx, cancel := context.WithCancel(ctx)
	w := &worker{server: s, session: session, running: map[string]*runningCall{}}
	go func() { // nothing can wake a blocked read, so after a signal this ends with the process
		defer cancel()
		lines := bufio.NewReaderSize(in, readBuffer)
		for {
			m, err := s.allowance.ReadLine(ctx, lines)
			if err != nil {
				return
			}
			w.receive(ctx, m)
		}
	}()
	<-ctx.Done()
	w.mu.Lock()
	w.stopping = true
	w.mu.Unlock()
	w.calls.Wait()
	w.answers.loseUnconfirmed()
}

func (w *worker) receive(ctx context.Context, m message.Message) {
	id, method := idOf(m), mcp.MCPMethod(m.Method)
	if method != "" && !id.IsNil() {
		w.start(ctx, id, m)
		return
	}
	defer m.Release()
	switch method {
	case "":
		w.session.hear(id.String(), m.Body)
	case methodDelivered:
		w.answers.confirm(subjectOf(m).String())
	case mcp.MethodNotificationCancelled:
		w.cancel(subjectOf(m).String())
	case methodStop:
		w.server.stopUnsent()
	case methodReplay:
		w.server.mcp.HandleMessage(ctx, paramsOf[json.RawMessage](m))
	default:
		w.server.mcp.HandleMessage(ctx, m.Body)
	}
}

func (w *worker) start(ctx context.Context, id mcp.RequestId, m message.Message) {
	key := id.String()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopping || w.running[key] != nil {
		m.Release()
		if !w.stopping { // or else the front fails the call, when this worker's output ends
			w.calls.Go(func() { _ = w.session.out.Send(mcp.NewJSONRPCError(id, mcp.INVALID_REQUEST, idInUse, nil)) })
		}
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	w.running[key] = &runningCall{cancel: cancel}
	w.calls.Go(func() {
		defer cancel()
		ctx, _ := w.answers.follow(ctx, key)
		response := w.server.mcp.HandleMessage(ctx, m.Body)
		m.Release()
		if unwanted := w.finish(key); unwanted || w.session.out.Send(response) != nil {
			w.answers.lose(key)
		}
	})
}

func (w *worker) finish(key string) (unwanted bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer delete(w.running, key)
	return w.running[key].unwanted
}

func (w *worker) cancel(key string) {
	w.mu.Lock()
	if running := w.running[key]; running != nil {
		running.unwanted = true
		running.cancel()
	}
	w.mu.Unlock()
	w.answers.lose(key)
}
