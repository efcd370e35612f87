package server

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/server/engine"
)

// tool is one row of the tool table: all that a client is told, and what runs.
type tool struct {
	name, title, about string
	// alias is a dotted name that can be called but is not listed, since some clients reject those.
	alias  string
	set    string // the toolset; empty for a tool that is always offered
	effect effect
	params []param
	action action
}

// effect is what calling a tool does to the world, as MCP's four hints.
type effect struct{ readOnly, destructive, idempotent, openWorld bool }

var (
	readsLocally  = effect{readOnly: true, idempotent: true}
	readsRemotely = effect{readOnly: true, idempotent: true, openWorld: true}
	changesState  = effect{idempotent: true}
	// Asking a model spends money, so it is not read-only.
	asksModel = effect{openWorld: true}
	// Writing is not destructive, because a replaced file is kept.
	writesFiles = effect{openWorld: true}
)

// action connects a tool to a method of the engine.
type action struct {
	// mayRunLong marks work that is handed off as a job when it outlasts the client's patience.
	mayRunLong bool
	newRequest func() any
	run        func(ctx context.Context, e *engine.Engine, by engine.Caller, request any) (any, error)
}

// working is the action of a method that works on a caller's behalf.
func working[Request, Result any](method func(*engine.Engine, context.Context, engine.Caller, Request) (Result, error)) action {
	return action{
		mayRunLong: true,
		newRequest: func() any { return new(Request) },
		run: func(ctx context.Context, e *engine.Engine, by engine.Caller, request any) (any, error) {
			return method(e, ctx, by, *request.(*Request))
		},
	}
}

// answering is the action of a method that only answers a question.
func answering[Request, Result any](method func(*engine.Engine, context.Context, Request) (Result, error)) action {
	a := working(func(e *engine.Engine, ctx context.Context, _ engine.Caller, request Request) (Result, error) {
		return method(e, ctx, request)
	})
	a.mayRunLong = false
	return a
}

func (t tool) definition(name string) (mcp.Tool, error) {
	input, err := json.Marshal(object("", "", t.params...).schema())
	return mcp.Tool{
		Name: name, Description: t.about, RawInputSchema: input,
		Annotations: mcp.ToolAnnotation{
			Title:           t.title,
			ReadOnlyHint:    &t.effect.readOnly,
			DestructiveHint: &t.effect.destructive,
			IdempotentHint:  &t.effect.idempotent,
			OpenWorldHint:   &t.effect.openWorld,
		},
	}, err
}

// Toolsets lists the groups of tools that a server can be narrowed to.
func Toolsets() []string {
	var sets []string
	for _, t := range allTools() {
		if t.set != "" && !slices.Contains(sets, t.set) {
			sets = append(sets, t.set)
		}
	}
	return sets
}

// toolsIn returns the tools of the named sets, or all when none is named.
func toolsIn(sets []string) ([]tool, error) {
	if len(sets) == 0 {
		return allTools(), nil
	}
	wanted := map[string]bool{"": true}
	for _, set := range sets {
		set = strings.ToLower(strings.TrimSpace(set))
		if !slices.Contains(Toolsets(), set) {
			return nil, fmt.Errorf("unknown toolset %q; choose from %s", set, strings.Join(Toolsets(), ", "))
		}
		wanted[set] = true
	}
	return slices.DeleteFunc(allTools(), func(t tool) bool { return !wanted[t.set] }), nil
}
