package engine

import (
	"context"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
	"github.com/gemdeck/gemdeck/usage"
)

// paidCall is one run of an operation that uses a model.
type paidCall struct {
	frame
	engine   *Engine
	approval *spend.Approval
	// model and tab are nil until pickModel.
	model *models.Model
	tab   *spend.Tab
}

// approvalKey marks the context of paid work, with the [spend.Approval] of the tool call that it is part of.
type approvalKey struct{}

// performPaid is perform for work that may spend. The result, or the failure, carries the bill.
//
// request is the struct of all the call's arguments. If an earlier call had the same and its result never
// reached its caller, that is returned and work does not run. A nil request is never taken for another.
func performPaid[R call.Result](ctx context.Context, e *Engine, by call.Caller, tool string, request any, work func(context.Context, *paidCall) (R, error)) (R, error) {
	approval, isPart := ctx.Value(approvalKey{}).(*spend.Approval)
	if !isPart {
		approval = &spend.Approval{}
		ctx = context.WithValue(ctx, approvalKey{}, approval)
	}
	return perform(ctx, e, by, tool, func(ctx context.Context, f frame) (result R, err error) {
		e.showProject(f.Call)
		if !isPart {
			approval.Ask = func(ctx context.Context, c *call.Call, model string, estimate *usage.Money) error {
				return f.job.AwaitApproval(ctx, c, model, estimate, func(job usage.Job) { e.alerts.Approval(ctx, job) })
			}
		}
		if !isPart && request != nil {
			if earlier, err := f.job.Collect(ctx, f.Call, f.in.Scope, request); err != nil {
				return result, err
			} else if earlier != nil {
				return reuse[R](f.Call, *earlier)
			}
		}
		f.out = f.out.Paid()
		return billed(ctx, &paidCall{frame: f, engine: e, approval: approval}, work)
	})
}

// billed does the work, and closes its tab.
func billed[R call.Result](ctx context.Context, c *paidCall, work func(context.Context, *paidCall) (R, error)) (R, error) {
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
}

// pickModel chooses a model that has the capabilities, and opens the call's tab.
// From here on, a failure is recorded as a refused call.
func (c *paidCall) pickModel(ctx context.Context, task call.Task, opts models.ModelOptions, needs ...providers.Capability) (err error) {
	if c.model, err = c.engine.models.Pick(ctx, c.Call, task, opts, needs...); c.model != nil {
		c.tab = c.engine.spender.Open(c.Call, c.model, c.approval)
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
