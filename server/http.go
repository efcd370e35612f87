package server

import (
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/guard"
)

// Endpoint is the path at which MCP is served over HTTP.
const Endpoint = "/mcp"

const sessionTTL = 24 * time.Hour

// ServeOn serves Streamable HTTP on the listener, behind the guard, until ctx is
// done. It returns once the calls in progress are answered, and logs nothing.
func (s *Server) ServeOn(ctx context.Context, listener net.Listener, g guard.Guard) error {
	s.transport = engine.HTTP
	s.engine.CollectOrphans()
	transport := mcpserver.NewStreamableHTTPServer(s.mcp,
		mcpserver.WithMaxRequestBodyBytes(maxMessageBytes),
		mcpserver.WithSessionIdleTTL(sessionTTL),
		mcpserver.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)),
	)
	mux := http.NewServeMux()
	mux.Handle(Endpoint, transport)
	web := &http.Server{
		Handler:           g.Wrap(mux),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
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
