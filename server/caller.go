package server

import (
	"context"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/tools"
)

// How long a client has to name its roots, and how long after it has once failed to.
const rootsTimeout, rootsTimeoutAfterSilence = 3 * time.Second, 150 * time.Millisecond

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
		answer = s.askRoots(ctx)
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

// askRoots returns nil for no answer. A client that declares roots and never names them delays only its first call.
func (s *Server) askRoots(ctx context.Context) *mcp.ListRootsResult {
	client, patience := clientOf(ctx).name, rootsTimeout
	if _, silent := s.silentOnRoots.Load(client); silent {
		patience = rootsTimeoutAfterSilence
	}
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer, _ := s.mcp.RequestRoots(asking, mcp.ListRootsRequest{})
	if answer != nil {
		s.silentOnRoots.Delete(client)
	} else if asking.Err() != nil && ctx.Err() == nil {
		s.silentOnRoots.Store(client, nil)
	}
	return answer
}

// needsRoot reports whether a call's paths, bill or answer depend on the client's folder.
func (s *Server) needsRoot(t tools.Tool, parsed tools.Call) bool {
	get, isGet := parsed.Request.(jobs.GetRequest)
	return parsed.HasRelativePath || t.MaySpend() || isGet && get.AsksForList() || s.engine.KeepsHistory()
}
