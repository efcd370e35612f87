package tools

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
)

// Tool is one row of the tool table: all that a client or a shell is told, and what runs.
type Tool struct {
	Name, Title, About string
	// Alias is a dotted name that can be called but is not listed, since some clients reject those.
	Alias   string
	Effect  Effect
	Command Command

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
	mayRunLong bool
	request    reflect.Type
	run        func(ctx context.Context, e *engine.Engine, by call.Caller, request any) (any, error)
}

// jobAction is the action of a method that works on a caller's behalf.
func jobAction[Request, Result any](method func(*engine.Engine, context.Context, call.Caller, Request) (Result, error)) action {
	return action{
		mayRunLong: true,
		request:    reflect.TypeFor[Request](),
		run: func(ctx context.Context, e *engine.Engine, by call.Caller, request any) (any, error) {
			return method(e, ctx, by, request.(Request))
		},
	}
}

// quick marks an action that never becomes a job.
func (a action) quick() action {
	a.mayRunLong = false
	return a
}

// queryAction is the action of a method that only answers a question.
func queryAction[Request, Result any](method func(*engine.Engine, context.Context, Request) (Result, error)) action {
	return jobAction(func(e *engine.Engine, ctx context.Context, _ call.Caller, request Request) (Result, error) {
		return method(e, ctx, request)
	}).quick()
}

// MayRunLong reports whether a call can outlast a client's patience, and so become a job.
func (t Tool) MayRunLong() bool { return t.action.mayRunLong }

// Call is a tool with arguments that have been checked.
type Call struct {
	// Request is the engine's request struct.
	Request any
	// HasRelativePath tells whether the client's root folder matters to the call.
	HasRelativePath bool

	action     action
	arguments  call.Arguments
	keptInputs []string
	project    string // of the entry that it repeats
}

// MaySpend reports whether the tool can cost money, which counts towards the caller's project.
func (t Tool) MaySpend() bool {
	return slices.ContainsFunc(t.params, func(p param) bool { return p.name == "confirm_paid" })
}

// Parse normalises and checks the arguments of an MCP call. Its error is an [call.Error].
func (t Tool) Parse(raw json.RawMessage) (Call, error) { return t.parse(&normaliser{}, raw) }

func (t Tool) parse(n *normaliser, given any) (Call, error) {
	request := reflect.New(t.action.request).Elem()
	values, err := n.normalise(t.params, given)
	if err == nil {
		err = assign(request, values)
	}
	if err != nil {
		return Call{}, invalid(err.Error())
	}
	arguments := call.Arguments{Tool: t.Name, Values: values.(map[string]any), PromptName: t.promptName()}
	return Call{Request: request.Interface(), HasRelativePath: n.hasRelativePath, action: t.action, arguments: arguments}, nil
}

// Run does the work and returns the engine's result.
func (c Call) Run(ctx context.Context, e *engine.Engine, by call.Caller) (any, error) {
	by.Arguments, by.KeptInputs, by.EntryProject = c.arguments, c.keptInputs, c.project
	return c.action.run(ctx, e, by, c.Request)
}

func invalid(message string) error {
	return &call.Error{Code: call.InvalidInput, Message: message}
}
