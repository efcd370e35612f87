package engine

import (
	"context"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/lists"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/spend"
)

// listCall is a paid call with many rows.
type listCall struct {
	*paidCall
	*lists.List
	opts   models.ModelOptions
	shared *input.Shared
	pace   *spend.Pace
}

// A rowWork prepares one row, with a call of the row's own.
type rowWork func(context.Context, *paidCall, *lists.Row) (*lists.Order, error)

// listEnv lists the call as a job, and returns what a list needs of it. A list knows by
// itself what has been made, so its scope keeps no trail of its thousands of files.
func (c *paidCall) listEnv(opts models.ModelOptions) lists.Env {
	if !opts.DryRun {
		c.job.Show(c.Call)
	}
	in := c.in
	in.Scope = c.engine.scope(c.Settings, c.Caller)
	return lists.Env{
		Call: c.Call, In: in, Out: c.out, Home: c.engine.opts.Home, DryRun: opts.DryRun,
		Rescued: func() []files.Kept {
			c.engine.store.Sweep()
			kept, _ := c.engine.store.Files().Rescued() // what cannot be listed cannot be used
			return kept
		},
		AwaitJob: func(ctx context.Context, id string) error {
			return c.engine.jobs.AwaitEnd(ctx, id, func() { c.Progress("Waiting for job %s, an economy batch for the same folder", id) })
		},
	}
}

func (c *paidCall) over(list *lists.List, opts models.ModelOptions) listCall {
	return listCall{c, list, opts, &input.Shared{Scratch: c.in.Scratch}, spend.NewPace(lists.MaxAtOnce, list.Paused)}
}

// check prepares each row that is due as a dry run would, so that nothing is uploaded, and returns what they may use.
func (c listCall) check(ctx context.Context, work rowWork) ([]providers.Usage, error) {
	dry := *c.model
	dry.DryRun = true
	return c.Check(ctx, c.model.ID, c.opts.Model != "", c.preparer(&dry, work))
}

// run has the whole estimate admitted, and sends the rows that are due.
func (c listCall) run(ctx context.Context, expected []providers.Usage, work rowWork) error {
	err := c.tab.Admit(ctx, expected)
	if err == nil && !c.opts.DryRun {
		c.Run(ctx, c.preparer(c.model, work))
	}
	return err
}

// forRow returns a row's own call, without a tab. The caller discards its scratch space.
func (c listCall) forRow(row *lists.Row, model *models.Model) *paidCall {
	scope := c.engine.scope(c.Settings, c.Caller)
	in := input.Loader{Scope: scope, Gate: c.in.Gate, Scratch: &files.Scratch{}, Shared: c.shared, Warn: row.Call.Warn}
	return &paidCall{frame: frame{Call: row.Call, job: c.job, in: in, out: c.engine.store.Writer(row.Call, scope)}, engine: c.engine, model: model}
}

// preparer gives each row a call and a tab, which end with its order.
func (c listCall) preparer(model *models.Model, work rowWork) lists.Prepare {
	return func(ctx context.Context, row *lists.Row) (*lists.Order, error) {
		own := c.forRow(row, model)
		var endTab func(context.Context)
		own.tab, endTab = c.tab.ForRow(row.Call, c.pace)
		order, err := work(ctx, own, row)
		if err != nil {
			own.in.Scratch.Discard()
			return nil, model.Credential.Blame(err)
		}
		return &lists.Order{
			Expected: order.Expected, Finish: order.Finish,
			Send: func(ctx context.Context, receipt *lists.Receipt) (made lists.Made, err error) {
				defer endTab(ctx)
				if made, err = order.Send(ctx, receipt); err != nil {
					return made, model.Credential.Blame(err)
				}
				return made, nil
			},
			Close: func() {
				order.Close()
				own.in.Scratch.Discard()
			},
		}, nil
	}
}
