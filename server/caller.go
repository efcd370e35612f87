package server

import (
	"context"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/gemdeck/gemdeck/server/files"
)

const rootsTimeout = 3 * time.Second

// peer is what a client has said about itself.
type peer struct {
	name     string
	hasRoots bool
	// elicits is set when it can put a form to its user.
	elicits bool
}

// clientOf reads the request itself from protocol 2026-07-28 on, and the session before.
func clientOf(ctx context.Context) peer {
	var p peer
	if info := mcpserver.RequestProtocolInfoFromContext(ctx); info != nil && info.Modern {
		if info.ClientInfo != nil {
			p.name = info.ClientInfo.Name
		}
		p.hasRoots = info.ClientCapabilities != nil && info.ClientCapabilities.Roots != nil
		p.elicits = info.ClientCapabilities != nil && showsForms(info.ClientCapabilities.Elicitation)
	} else if session, ok := mcpserver.ClientSessionFromContext(ctx).(mcpserver.SessionWithClientInfo); ok {
		p = peer{name: session.GetClientInfo().Name, hasRoots: session.GetClientCapabilities().Roots != nil}
		p.elicits = showsForms(session.GetClientCapabilities().Elicitation)
	}
	return p
}

// showsForms takes a capability that names no mode to mean forms, as the protocol does.
func showsForms(c *mcp.ElicitationCapability) bool {
	return c != nil && (c.Form != nil || c.URL == nil)
}

// firstRoot returns the client's project folder, if it names one. A modern
// client cannot be asked mid-call: it gets askFirst, and repeats the call with its answer.
func (s *Server) firstRoot(ctx context.Context, req mcp.CallToolRequest) (dir string, askFirst *mcp.CallToolResult) {
	const id = "roots"
	var answer *mcp.ListRootsResult
	switch {
	case !mcpserver.IsModernRequest(ctx):
		ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
		defer cancel()
		answer, _ = s.mcp.RequestRoots(ctx, mcp.ListRootsRequest{}) // no answer is no root
	case req.Params.RequestState != id:
		return "", mcpserver.NewInputRequestBuilder(id).Roots(id).ToolResult()
	default:
		answer = mcpserver.RootsResponse(req.Params.InputResponses, id)
	}
	if answer != nil && len(answer.Roots) > 0 {
		dir, _ = files.PathOfURL(answer.Roots[0].URI) // nor is a remote one
	}
	return dir, nil
}
