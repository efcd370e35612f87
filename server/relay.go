package server

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/detach"
	"github.com/gemdeck/gemdeck/server/message"
	"github.com/gemdeck/gemdeck/server/tools"
)

// relay carries a front's tool calls to its worker, and the answers back. The first
// call starts a worker, and so does the first after one has died.
type relay struct {
	server *Server
	stdio  Stdio
	client *message.Writer
	hangUp func()
	// history is the requests that a new worker must see to stand where the last one did.
	history []json.RawMessage
	// answered is signalled whenever a call stops pending.
	answered chan struct{}
	// delivering is held from writing an answer until the worker has heard of that.
	delivering chan struct{}

	mu      sync.Mutex
	worker  *workerLink // nil while none is running
	closed  bool
	workers sync.WaitGroup
}

// workerLink is the front's end of one worker.
type workerLink struct {
	*message.Writer
	process detach.Copy
	pending map[string]mcp.RequestId // by key, under the relay's lock
}

func newRelay(s *Server, stdio Stdio, client *message.Writer, hangUp func()) *relay {
	return &relay{
		server: s, stdio: stdio, client: client, hangUp: hangUp,
		answered: make(chan struct{}, 1), delivering: make(chan struct{}, 1),
	}
}

func (r *relay) remember(m message.Message) { r.history = append(r.history, m.Body) }

// call sends a tool call. Only the front's reader may use it, or remember.
func (r *relay) call(id mcp.RequestId, m message.Message) {
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		return
	}
	var replays []json.RawMessage
	if r.worker == nil {
		r.worker, replays = r.startWorker(), slices.Clone(r.history)
	}
	worker := r.worker
	worker.pending[id.String()] = id
	r.mu.Unlock()

	// A write fails only when the worker has gone, and listen then fails its calls.
	for _, request := range replays {
		_ = worker.Send(rpc{Method: methodReplay, Params: request})
	}
	_ = worker.Forward(m.Body)
	if len(m.Body) < readBuffer && tools.SetsState(paramsOf[struct{ Name string }](m).Name) {
		r.remember(m)
	}
}

// pass gives the worker, if there is one, a notification or a response.
func (r *relay) pass(m message.Message) {
	if worker := r.current(); worker != nil {
		_ = worker.Forward(m.Body) // as in call
	}
}

// stopCalls cancels what the pending calls have not sent. They are still answered.
func (r *relay) stopCalls() {
	if worker := r.current(); worker != nil {
		_ = worker.Send(rpc{Method: methodStop}) // as in call
	}
}

func (r *relay) current() *workerLink {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.worker
}

// forget leaves a call unanswered, and reports whether it was pending.
func (r *relay) forget(key string) (wasPending bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.worker != nil {
		_, wasPending = r.worker.pending[key]
		delete(r.worker.pending, key)
	}
	return wasPending
}

func (r *relay) startWorker() *workerLink {
	process := r.startProcess()
	worker := &workerLink{Writer: message.NewWriter(process.In), process: process, pending: map[string]mcp.RequestId{}}
	r.workers.Go(func() { r.listen(worker) })
	if process.Err != nil {
		r.workers.Go(func() {
			defer process.Err.Close()
			if _, err := io.Copy(r.stdio.Err, process.Err); err != nil {
				_, _ = io.Copy(io.Discard, process.Err)
			}
		})
	}
	return worker
}

func (r *relay) startProcess() detach.Copy {
	if r.stdio.StartWorker != nil {
		process, err := r.stdio.StartWorker()
		if err == nil {
			return process
		}
		fmt.Fprintf(r.stdio.Err, "gemdeck: no worker could be started (%v), so killing this process would lose the paid calls in progress\n", err)
	}
	requests, toWorker := io.Pipe()
	fromWorker, answers := io.Pipe()
	r.workers.Go(func() {
		defer answers.Close()
		r.server.ServeWorker(context.Background(), requests, answers)
	})
	return detach.Copy{In: toWorker, Out: fromWorker}
}

// listen passes on what a worker says until it ends, and then fails the calls that it left.
func (r *relay) listen(worker *workerLink) {
	defer worker.process.Out.Close()
	defer worker.process.In.Close()
	lines := bufio.NewReader(worker.process.Out)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		r.deliver(worker, message.Of(line))
	}
	r.mu.Lock()
	r.worker = nil
	r.mu.Unlock()
	for _, id := range worker.pending {
		_ = r.client.Send(failedCall(id, call.Errorf(call.APIError, // the client may have gone too
			"gemdeck's worker process ended during this call. A request that had been sent counts at its estimate; "+
				"get_job lists what can still be collected. The next call starts a new worker")))
	}
	r.signalAnswered()
}

// deliver drops the answer to a call that was cancelled. The worker has been told of that.
func (r *relay) deliver(worker *workerLink, m message.Message) {
	r.delivering <- struct{}{}
	defer func() { <-r.delivering }()
	id, isAnswer := idOf(m), m.Method == ""
	if isAnswer && !r.forget(id.String()) {
		return
	}
	if r.stdio.ClientHasEnded() || r.client.Forward(m.Body) != nil {
		r.hangUp()
	} else if isAnswer {
		_ = worker.Send(notificationAbout(id, methodDelivered)) // fails once the client has left
		r.signalAnswered()
	}
}

func (r *relay) signalAnswered() {
	select {
	case r.answered <- struct{}{}:
	default:
	}
}

// awaitAnswers returns when no call is pending, or ctx is done.
func (r *relay) awaitAnswers(ctx context.Context) {
	for ctx.Err() == nil {
		r.mu.Lock()
		idle := r.worker == nil || len(r.worker.pending) == 0
		r.mu.Unlock()
		if idle {
			return
		}
		select {
		case <-r.answered:
		case <-ctx.Done():
		}
	}
}

// close tells the worker that the client has left, and waits for it to save what is
// paid for. Its answers are still passed on, but no longer count as delivered.
func (r *relay) close() {
	r.mu.Lock()
	r.closed = true
	worker := r.worker
	r.mu.Unlock()
	if worker != nil {
		// A client often leaves the moment it has its answer, which did reach it.
		select {
		case r.delivering <- struct{}{}:
			<-r.delivering
		case <-time.After(time.Second):
		}
		_ = worker.process.In.Close() // it may have ended already
	}
	r.workers.Wait()
}
