package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/server/message"
)

// Endpoint is the path at which MCP is served over HTTP.
const Endpoint = "/mcp"

const (
	// connectionIdle is how long a connection is kept between requests.
	connectionIdle = time.Minute
	// sessionIdle is how long mcp-go keeps its few counters for a session. A client loses nothing when they go.
	sessionIdle = 15 * time.Minute
	// bodyStall ends a request whose sender has stopped, and frees its share of the allowance.
	bodyStall = 30 * time.Second
)

// ServeOn serves Streamable HTTP on the listener, behind the guard, until ctx is
// done. It returns once the calls in progress have ended, and logs nothing.
func (s *Server) ServeOn(ctx context.Context, listener net.Listener, g guard.Guard) error {
	s.transport = engine.HTTP
	s.engine.CollectOrphans()
	transport := mcpserver.NewStreamableHTTPServer(s.mcp,
		mcpserver.WithMaxRequestBodyBytes(message.MaxBytes),
		mcpserver.WithSessionIdManager(sessionIDs{}),
		mcpserver.WithHTTPContextFunc(restoreSession),
		mcpserver.WithSessionIdleTTL(sessionIdle),
		mcpserver.WithDisableStreaming(true), // all that is said belongs to a request, so a GET would only idle
		mcpserver.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)),
	)
	mux := http.NewServeMux()
	mux.Handle(Endpoint, transport)
	mux.Handle(http.MethodPost+" "+Endpoint, &posts{next: transport, allowance: s.allowance})
	web := &http.Server{
		Handler:           g.Wrap(mux),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       connectionIdle,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	lasting := context.WithoutCancel(ctx)
	return errors.Join(err, web.Shutdown(lasting), transport.Shutdown(lasting))
}

// posts bounds each message before mcp-go decodes it, and follows its answer.
type posts struct {
	next      http.Handler
	allowance message.Allowance
	answers   recentAnswers
}

func (p *posts) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m, err := p.allowance.ReadAll(r.Context(), steadyBody{r.Body, http.NewResponseController(w)})
	if err != nil {
		http.Error(w, "the request did not arrive whole", http.StatusBadRequest)
		return
	}
	defer m.Release()
	if m.TooLarge != nil {
		refuseTooLarge(w, m)
		return
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(m.Body)), int64(len(m.Body))

	session := r.Header.Get(mcpserver.HeaderKeySessionID)
	switch mcp.MCPMethod(m.Method) {
	case mcp.MethodToolsCall:
		if session == "" { // then no notification can name the request
			session = rand.Text()
		}
		p.serveCall(w, r, session+idOf(m).String())
		return
	case mcp.MethodInitialize:
		w.Header().Set(mcpserver.HeaderKeySessionID, newSessionID(paramsOf[mcp.InitializeParams](m)))
	case mcp.MethodNotificationCancelled:
		defer p.answers.lose(session + subjectOf(m).String())
	}
	p.next.ServeHTTP(w, r)
}

func (p *posts) serveCall(w http.ResponseWriter, r *http.Request, key string) {
	ctx, d := p.answers.follow(r.Context(), key)
	answer := &answerWriter{ResponseWriter: w, delivery: d}
	if p.next.ServeHTTP(answer, r.WithContext(ctx)); answer.written {
		p.answers.confirm(key)
	} else {
		p.answers.lose(key)
	}
}

func refuseTooLarge(w http.ResponseWriter, m message.Message) {
	w.Header().Set("Content-Type", "application/json")
	if idOf(m).IsNil() { // otherwise clients would show the status, and not the answer
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	}
	_ = json.NewEncoder(w).Encode(tooLarge(m)) // it may have gone
}

// steadyBody fails a read that stalls. Time spent waiting for the allowance does not count.
type steadyBody struct {
	io.Reader
	connection *http.ResponseController
}

func (b steadyBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(bodyStall))
	n, err := b.Reader.Read(p)
	if err == nil || errors.Is(err, io.EOF) {
		_ = b.connection.SetReadDeadline(time.Time{})
	}
	return n, err
}

// answerWriter notes whether a call's answer was written, and withholds that of a
// cancelled call: its client gets an event stream that ends without one.
type answerWriter struct {
	http.ResponseWriter
	delivery *delivery
	written  bool
}

func (w *answerWriter) WriteHeader(status int) {
	if w.delivery.cancelled.Load() {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *answerWriter) Write(p []byte) (int, error) {
	if w.delivery.cancelled.Load() {
		return len(p), nil
	}
	n, err := w.ResponseWriter.Write(p)
	w.written = err == nil && w.delivery.ready.Load()
	return n, err
}

func (w *answerWriter) Flush() {
	if http.NewResponseController(w.ResponseWriter).Flush() != nil {
		w.written = false
	}
}
