// Package call holds the values that every part of an operation shares: the
// caller, the settings, the report and the errors. It does no work of its own.
package call

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gemdeck/gemdeck/usage"
)

// Caller is who asked for an operation. The zero value will do.
type Caller struct {
	// Client names the agent in the ledger.
	Client string
	// IsAgent is set when a model reads the result, which must then be short.
	IsAgent bool
	// Root is the caller's project folder, where relative paths start.
	Root string
	// Project is where the caller was started, taken up to its repository, or "" for none.
	// The engine sets it for each [Call].
	Project string
	// EntryProject is that of the history's entry which the call repeats or restores, and is then the call's too.
	EntryProject string
	// Arguments are what the caller asked with, for the history.
	Arguments Arguments
	// KeptInputs are kept versions that a repeated call may read, wherever it is confined to.
	KeptInputs []string
	// Progress, if set, is told what the call is doing, from any goroutine.
	Progress func(doing string)
	// Lasting, if set, is given the id of a job that carries on should its caller be killed.
	Lasting func(jobID string)
	// Awaiting, if set, runs while the call waits for a person to approve the job. ctx ends when one has answered.
	Awaiting func(ctx context.Context, job usage.Job)
}

// Arguments are those of a row of the tool table, normalised.
type Arguments struct {
	Tool   string
	Values map[string]any
	// PromptName is the key of the value that says what is asked for.
	PromptName string
}

// Report is the part that all results of work share.
type Report struct {
	// Bill is nil for local tools.
	*Bill
	Warnings []string `json:"warnings"`
}

// ReportPart lets whoever frames an operation fill in the report of any result.
func (r *Report) ReportPart() *Report { return r }

// Result is a pointer to a struct that embeds [Report].
type Result interface{ ReportPart() *Report }

// Call is one run of one operation: who asked, under which settings, and what
// they are to be told. It can reach no file, model or money.
type Call struct {
	// ID groups the call's charges and outputs in the ledger, and names its job.
	ID       string
	Tool     string
	Caller   Caller
	Settings Settings

	mu       sync.Mutex
	warnings []string
	turns    []func()
}

// HoldsTurn notes something of the call's that other calls wait for. end must be safe to call twice.
func (c *Call) HoldsTurn(end func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turns = append(c.turns, end)
}

// GiveWay ends the call's turns, before it waits for a person.
func (c *Call) GiveWay() {
	c.mu.Lock()
	turns := c.turns
	c.turns = nil
	c.mu.Unlock()
	for _, end := range turns {
		end()
	}
}

// Warn adds to the result's warnings, each once.
func (c *Call) Warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// Warnings returns the warnings so far, and never nil.
func (c *Call) Warnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]string{}, c.warnings...)
}

// Progress says what the call is doing. A job stores it, so it holds no prompt or path.
func (c *Call) Progress(format string, args ...any) {
	if c.Caller.Progress != nil {
		c.Caller.Progress(fmt.Sprintf(format, args...))
	}
}

// OpenLedger returns the shared ledger, opening it on first use.
type OpenLedger func(context.Context) (*usage.Ledger, error)
