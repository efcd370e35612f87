// Package server offers the engine's operations as MCP tools, over stdio and
// Streamable HTTP. It only translates: the table is in package tools.
//
// Over stdio there are two processes. The front (front.go) is the one that the client
// starts and may kill. It relays tool calls to a worker (worker.go), which outlives it.
package server

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/message"
	"github.com/gemdeck/gemdeck/server/tools"
	"github.com/gemdeck/gemdeck/usage"
)

// Options configures a Server.
type Options struct {
	Version string
	// Toolsets narrows the tools offered. Empty means all.
	Toolsets []string
	// IsWorker leaves out the schemas, which only the front lists. The first call waits for a worker to start.
	IsWorker bool
}

// Server is an MCP server over one engine. It serves one transport.
type Server struct {
	engine    *engine.Engine
	mcp       *mcpserver.MCPServer
	allowance message.Allowance
	approvals approvalStates
	// silentOnRoots has the names of the clients that did not answer when last asked.
	silentOnRoots sync.Map
	// transport is empty in a worker, whose front lists the client.
	transport engine.Transport
	// unsent ends the work that has not been sent, while its callers stay for their answers.
	unsent     context.Context
	stopUnsent context.CancelFunc
}

// New returns a server. It touches neither the disk nor the network.
func New(e *engine.Engine, opts Options) (*Server, error) {
	offered, err := tools.InSets(opts.Toolsets)
	if err != nil {
		return nil, err
	}
	s := &Server{engine: e, allowance: message.NewAllowance()}
	s.unsent, s.stopUnsent = context.WithCancel(context.Background())
	s.approvals.key, s.approvals.open = []byte(rand.Text()), map[string]usage.Job{}

	var hooks mcpserver.Hooks
	hooks.AddOnSuccess(func(ctx context.Context, _ any, _ mcp.MCPMethod, _, _ any) {
		s.sawClient(clientOf(ctx).name)
	})
	// A tool filter would also stop the aliases from being called.
	hooks.AddAfterListTools(func(_ context.Context, _ any, _ *mcp.ListToolsRequest, list *mcp.ListToolsResult) {
		list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(t mcp.Tool) bool { return strings.Contains(t.Name, ".") })
	})
	s.mcp = mcpserver.NewMCPServer("gemdeck", opts.Version,
		mcpserver.WithToolCapabilities(false),
		mcpserver.WithInstructions(tools.Instructions),
		mcpserver.WithHooks(&hooks),
		mcpserver.WithRecovery(),
	)
	for _, t := range offered {
		for name := range strings.FieldsSeq(t.Name + " " + t.Alias) {
			definition := mcp.Tool{Name: name}
			if !opts.IsWorker {
				if definition, err = definitionOf(t, name); err != nil {
					return nil, err
				}
			}
			s.mcp.AddTool(definition, func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return s.call(ctx, t, req), nil
			})
		}
	}
	return s, nil
}

func (s *Server) sawClient(name string) {
	if name != "" && s.transport != "" {
		s.engine.SawClient(name, s.transport)
	}
}

func definitionOf(t tools.Tool, name string) (mcp.Tool, error) {
	input, err := t.Schema()
	return mcp.Tool{
		Name: name, Description: t.About, RawInputSchema: input,
		Annotations: mcp.ToolAnnotation{
			Title:           t.Title,
			ReadOnlyHint:    &t.Effect.ReadOnly,
			DestructiveHint: &t.Effect.Destructive,
			IdempotentHint:  &t.Effect.Idempotent,
			OpenWorldHint:   &t.Effect.OpenWorld,
		},
	}, err
}

func (s *Server) call(ctx context.Context, t tools.Tool, req mcp.CallToolRequest) *mcp.CallToolResult {
	parsed, err := t.Parse(req.Params.RawArguments)
	if err != nil {
		return resultOf(call.OutcomeOf(nil, err))
	}

	from, isAnswer := clientOf(ctx), isApprovalState(req.Params.RequestState)
	by := call.Caller{Client: from.name, IsAgent: true}
	var askFirst *mcp.CallToolResult
	if from.hasRoots && !isAnswer && s.needsRoot(t, parsed) {
		if by.Root, askFirst = s.firstRoot(ctx, req); askFirst != nil {
			return askFirst
		}
	}
	var stopProgress func()
	by.Progress, stopProgress = s.reportProgress(ctx, req, t.Title)
	defer stopProgress()

	var outcome call.Outcome
	if isAnswer {
		outcome = s.resumeApproved(ctx, req)
	} else {
		outcome = s.run(ctx, t, parsed, by)
	}
	if outcome.Awaiting != nil && from.elicits && t.MaySpend() {
		if outcome, askFirst = s.askApproval(ctx, req, outcome); askFirst != nil {
			return askFirst
		}
	}
	expectDelivery(ctx, outcome)
	return resultOf(outcome)
}

func (s *Server) run(ctx context.Context, t tools.Tool, parsed tools.Call, by call.Caller) call.Outcome {
	if !t.MayRunLong() {
		return call.OutcomeOf(parsed.Run(ctx, s.engine, by))
	}
	return s.engine.Run(ctx, by, jobs.Operation{
		Tool: t.Name,
		Do: func(ctx context.Context, by call.Caller) (any, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(s.unsent, cancel)()
			return parsed.Run(ctx, s.engine, by)
		},
	})
}

func resultOf(outcome call.Outcome) *mcp.CallToolResult {
	result := &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(outcome.JSON))}, IsError: outcome.Failed}
	if picture := outcome.Picture; picture != nil {
		// Several clients hide every content block when structuredContent is present.
		result.Content = append(result.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(picture.Data), picture.MIME))
	} else {
		result.StructuredContent = outcome.JSON
	}
	return result
}
