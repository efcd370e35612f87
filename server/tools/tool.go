package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/server/engine"
)

// Tool is one row of the tool table: all that a client is told, and what runs.
type Tool struct {
	Name, Title, About string
	// Alias is a dotted name that can be called but is not listed, since some clients reject those.
	Alias  string
	Effect Effect

	set    string // the toolset; empty for a tool that is always offered
	params []param
	action action
}

// Effect is what calling a tool does to the world, as MCP's four hints.
type Effect struct{ ReadOnly, Destructive, Idempotent, OpenWorld bool }

var (
	readsLocally  = Effect{ReadOnly: true, Idempotent: true}
	readsRemotely = Effect{ReadOnly: true, Idempotent: true, OpenWorld: true}
	changesState  = Effect{Idempotent: true}
	// Asking a model spends money, so it is not read-only.
	asksModel = Effect{OpenWorld: true}
	// Writing is not destructive, because a replaced file is kept.
	writesFiles = Effect{OpenWorld: true}
)

// action connects a tool to a method of the engine.
type action struct {
	// mayRunLong marks work that is handed off as a job when it outlasts the client's patience.
	mayRunLong bool
	newRequest func() any
	run        func(ctx context.Context, e *engine.Engine, by engine.Caller, request any) (any, error)
}

// jobAction is the action of a method that works on a caller's behalf.
func jobAction[Request, Result any](method func(*engine.Engine, context.Context, engine.Caller, Request) (Result, error)) action {
	return action{
		mayRunLong: true,
		newRequest: func() any { return new(Request) },
		run: func(ctx context.Context, e *engine.Engine, by engine.Caller, request any) (any, error) {
			return method(e, ctx, by, *request.(*Request))
		},
	}
}

// queryAction is the action of a method that only answers a question.
func queryAction[Request, Result any](method func(*engine.Engine, context.Context, Request) (Result, error)) action {
	a := jobAction(func(e *engine.Engine, ctx context.Context, _ engine.Caller, request Request) (Result, error) {
		return method(e, ctx, request)
	})
	a.mayRunLong = false
	return a
}

// Schema returns the JSON Schema of the tool's arguments.
func (t Tool) Schema() (json.RawMessage, error) {
	return json.Marshal(object("", "", t.params...).schema())
}

// MayRunLong reports whether a call can outlast a client's patience, and so become a job.
func (t Tool) MayRunLong() bool { return t.action.mayRunLong }

// Call is a tool with arguments that have been checked.
type Call struct {
	// HasRelativePath tells whether the client's root folder matters to the call.
	HasRelativePath bool

	action  action
	request any
}

// Parse normalises and checks arguments. Its error is an [engine.Error].
func (t Tool) Parse(raw json.RawMessage) (Call, error) {
	request := t.action.newRequest()
	args, err := normalise(t.params, raw)
	if err == nil {
		err = json.Unmarshal(args.json, request)
	}
	if err != nil {
		return Call{}, &engine.Error{Code: engine.InvalidInput, Message: err.Error()}
	}
	return Call{HasRelativePath: args.hasRelativePath, action: t.action, request: request}, nil
}

// Run does the work and returns the engine's result.
func (c Call) Run(ctx context.Context, e *engine.Engine, by engine.Caller) (any, error) {
	return c.action.run(ctx, e, by, c.request)
}

// Toolsets lists the groups of tools that a server can be narrowed to.
func Toolsets() []string {
	var sets []string
	for _, t := range All() {
		if t.set != "" && !slices.Contains(sets, t.set) {
			sets = append(sets, t.set)
		}
	}
	return sets
}

// InSets returns the tools of the named sets, or all when none is named.
func InSets(sets []string) ([]Tool, error) {
	if len(sets) == 0 {
		return All(), nil
	}
	wanted := map[string]bool{"": true}
	for _, set := range sets {
		set = strings.ToLower(strings.TrimSpace(set))
		if !slices.Contains(Toolsets(), set) {
			return nil, fmt.Errorf("unknown toolset %q; choose from %s", set, strings.Join(Toolsets(), ", "))
		}
		wanted[set] = true
	}
	return slices.DeleteFunc(All(), func(t Tool) bool { return !wanted[t.set] }), nil
}
