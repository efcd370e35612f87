package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
)

// paidCall is one run of an operation that uses a model.
type paidCall struct {
	frame
	engine *Engine
	// model and tab are nil until pickModel.
	model *models.Model
	tab   *spend.Tab
}

// performPaid is perform for work that may spend. The result, or the failure, carries the bill.
func performPaid[R call.Result](ctx context.Context, e *Engine, by call.Caller, tool string, work func(context.Context, *paidCall) (R, error)) (R, error) {
	return perform(ctx, e, by, tool, func(ctx context.Context, f frame) (R, error) {
		c := &paidCall{frame: f, engine: e}
		e.showProject(f.Call)
		result, err := recovering(ctx, work, c)
		if c.tab == nil {
			return result, err
		}
		bill := c.tab.Close(context.WithoutCancel(ctx), err)
		if err != nil {
			failure := c.model.Credential.Blame(err)
			failure.Bill = bill
			return result, failure
		}
		result.ReportPart().Bill = bill
		return result, nil
	})
}

// performOnce is performPaid for work that writes to outputPath. While an identical
// request for an explicit path is running, it shares that one's result: clients
// repeat a call whose connection broke, and must not pay twice.
func performOnce[R call.Result](ctx context.Context, e *Engine, by call.Caller, tool, outputPath string, request any, work func(context.Context, *paidCall) (R, error)) (R, error) {
	if outputPath == "" {
		return performPaid(ctx, e, by, tool, work)
	}
	identity := sha256.New()
	if err := json.NewEncoder(identity).Encode([]any{tool, by.Root, request}); err != nil {
		return *new(R), call.Invalid("%v", err)
	}
	for {
		led := false
		shared, err, _ := e.identical.Do(string(identity.Sum(nil)), func() (any, error) {
			led = true
			return performPaid(ctx, e, by, tool, work)
		})
		// The first caller may have given up before it sent anything; this one has not.
		if led || err == nil || call.AsError(err).Code != call.Cancelled || call.AsError(err).Bill != nil {
			return shared.(R), err
		}
	}
}

// pickModel chooses a model that has the capabilities, and opens the call's tab.
// From here on, a failure is recorded as a refused call.
func (c *paidCall) pickModel(ctx context.Context, task call.Task, opts models.ModelOptions, needs ...providers.Capability) (err error) {
	if c.model, err = c.engine.models.Pick(ctx, c.Call, task, opts, needs...); c.model != nil {
		c.tab = c.engine.spender.Open(c.Call, c.model)
	}
	if err != nil {
		return err
	}
	return c.tab.Connect()
}

// generate spends the hold on a request. The caller discards the answer.
func (c *paidCall) generate(ctx context.Context, h *spend.Hold, timeout time.Duration, req providers.Request) (_ *answer, err error) {
	got := &answer{}
	if got.Reply, err = h.Generate(ctx, timeout, req, func() providers.Sink { return got.freshSink(c.out) }); err != nil {
		defer got.discard()
		return nil, c.out.Salvage(ctx, got.spools, c.payer(h), err)
	}
	return got, nil
}

func (c *paidCall) payer(h *spend.Hold) *output.Payer {
	return &output.Payer{Call: h.ID(), Model: c.model.ID}
}
