package server

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/server/message"
)

// stdioSession is a stdio client as mcp-go's handlers see it. mcp-go's own stdio
// server reads without bound, answers what was cancelled, and hides a failed write.
type stdioSession struct {
	out           *message.Writer
	notifications chan mcp.JSONRPCNotification
	initialized   atomic.Bool

	mu           sync.Mutex
	info         mcp.Implementation
	capabilities mcp.ClientCapabilities
	lastID       int64
	questions    map[string]chan<- []byte // by the key of their id
}

// openSession returns a context in which mcp-go handles the messages of the client at out.
func (s *Server) openSession(ctx context.Context, out *message.Writer) (_ context.Context, _ *stdioSession, closeSession func()) {
	session := &stdioSession{
		out: out, notifications: make(chan mcp.JSONRPCNotification, 100), questions: map[string]chan<- []byte{},
		// The front and each worker ask the same client, which must not see an id twice.
		lastID: rand.Int64N(1 << 30),
	}
	ctx, cancel := context.WithCancel(s.mcp.WithContext(ctx, session))
	var notifying sync.WaitGroup
	notifying.Go(func() {
		for {
			select {
			case notification := <-session.notifications:
				_ = out.Send(notification) // a courtesy only
			case <-ctx.Done():
				return
			}
		}
	})
	return ctx, session, func() { cancel(); notifying.Wait() }
}

func (s *stdioSession) SessionID() string                                   { return "stdio" }
func (s *stdioSession) Initialize()                                         { s.initialized.Store(true) }
func (s *stdioSession) Initialized() bool                                   { return s.initialized.Load() }
func (s *stdioSession) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }

func (s *stdioSession) GetClientInfo() mcp.Implementation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.info
}

func (s *stdioSession) SetClientInfo(info mcp.Implementation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.info = info
}

func (s *stdioSession) GetClientCapabilities() mcp.ClientCapabilities {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.capabilities
}

func (s *stdioSession) SetClientCapabilities(capabilities mcp.ClientCapabilities) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.capabilities = capabilities
}

func (s *stdioSession) ListRoots(ctx context.Context, _ mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	return ask[mcp.ListRootsResult](ctx, s, mcp.MethodListRoots, nil)
}

func (s *stdioSession) RequestElicitation(ctx context.Context, req mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return ask[mcp.ElicitationResult](ctx, s, mcp.MethodElicitationCreate, req.Params)
}

// ask puts a request to the client. When ctx ends first, the client is told to stop asking its user.
func ask[Result any](ctx context.Context, s *stdioSession, method mcp.MCPMethod, params any) (*Result, error) {
	answered := make(chan []byte, 1)
	s.mu.Lock()
	s.lastID++
	id := mcp.NewRequestId(s.lastID)
	s.questions[id.String()] = answered
	s.mu.Unlock()
	defer s.takeQuestion(id.String())

	if err := s.out.Send(rpc{ID: id, Method: method, Params: params}); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		_ = s.out.Send(notificationAbout(id, mcp.MethodNotificationCancelled)) // it may have gone
		return nil, ctx.Err()
	case body := <-answered:
		var response struct {
			Result *Result
			Error  struct{ Message string }
		}
		if err := json.Unmarshal(body, &response); err != nil || response.Result != nil {
			return response.Result, err
		}
		return nil, errors.New("the client answered: " + response.Error.Message)
	}
}

// hear passes on a response, and reports whether this session had asked for it.
func (s *stdioSession) hear(key string, body []byte) bool {
	answered := s.takeQuestion(key)
	if answered != nil {
		answered <- body
	}
	return answered != nil
}

func (s *stdioSession) takeQuestion(key string) chan<- []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.questions, key)
	return s.questions[key]
}
