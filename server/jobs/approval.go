package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// AwaitApproval lists the job as waiting for a person, and returns nil once one has approved it.
// It calls asked as soon as any process can answer.
func (j *Job) AwaitApproval(ctx context.Context, c *call.Call, model string, estimate *usage.Money, asked func(usage.Job)) error {
	r := j.runner
	ledger, err := r.ledger(ctx)
	if err != nil {
		return err
	}
	own := usage.Job{
		ID: j.ID, Tool: c.Tool, Client: c.Caller.Client, Project: c.Caller.Project, State: usage.JobRunning,
		Approval: usage.ApprovalWaiting, Model: model, Estimate: estimate, Asked: r.now(), Unlogged: c.Settings.NoUsageLog,
	}
	c.GiveWay()
	c.Progress("Waiting for approval to spend %s", own.Price())
	defer ledger.DropQuestion(j.ID)
	if !j.Publish(ctx, nil) || ledger.AskApproval(ctx, own) != nil {
		return call.Errorf(call.ConfirmationRequired, "this call needs the owner's approval, and the ledger cannot record the question; nothing was sent")
	}
	asked(own)
	question := prompt{by: c.Caller}
	defer question.end()
	question.update(ctx, own)

	for {
		row, err := ledger.Job(ctx, j.ID)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return call.LedgerError(err)
		case row.CancelRequested:
			return context.Canceled
		case row.Approval == usage.Approved:
			c.Progress("Approved")
			return nil
		case row.Approval == usage.Denied:
			return unapproved(usage.ReasonDenied, "the user declined this call", own)
		case row.Approval == usage.Unanswered, row.State != usage.JobRunning:
			return unapproved(usage.ReasonUnanswered, "nobody approved this call within an hour", own)
		case r.now().Sub(row.Asked) >= usage.ApprovalTime:
			_ = ledger.AnswerApproval(ctx, j.ID, usage.Unanswered) // unless an answer has just come
		}
		awaitChange(ctx, ledger)
	}
}

func unapproved(reason usage.Reason, why string, job usage.Job) error {
	return &call.Error{
		Code: call.ConfirmationRequired, Reason: reason,
		Message: fmt.Sprintf("%s (%s), so nothing was sent; repeat it only if the user asks you to", why, job.Price()),
	}
}

// Decide gives a person's answer to a waiting job of any process. No tool reaches it.
func (r *Runner) Decide(ctx context.Context, id string, approve bool) error {
	ledger, err := r.ledger(ctx)
	if err != nil {
		return err
	}
	r.adopt(ctx, ledger, 0)
	answer := usage.Denied
	if approve {
		answer = usage.Approved
	}
	switch err := ledger.AnswerApproval(ctx, id, answer); {
	case errors.Is(err, usage.ErrNotWaiting):
		return call.Invalid("job %q is not waiting for approval; `gemdeck jobs` lists those that are", id)
	case err != nil:
		return call.LedgerError(err)
	}
	return nil
}

// AwaitDecision returns once a job no longer waits for approval, or ctx has ended.
func (r *Runner) AwaitDecision(ctx context.Context, id string) {
	if ledger, err := r.ledger(ctx); err == nil {
		_, _ = r.await(ctx, ledger, id, usage.Job.AwaitsApproval) // a job that cannot be read cannot be approved
	}
}

// A prompt runs a caller's Awaiting function for as long as a job waits for approval.
type prompt struct {
	by      call.Caller
	stop    context.CancelFunc
	showing sync.WaitGroup
}

func (p *prompt) update(ctx context.Context, row usage.Job) {
	switch {
	case !row.AwaitsApproval():
		p.end()
	case p.stop == nil && p.by.Awaiting != nil:
		ctx, p.stop = context.WithCancel(ctx)
		p.showing.Go(func() { p.by.Awaiting(ctx, row) })
	}
}

func (p *prompt) end() {
	if p.stop != nil {
		p.stop()
		p.showing.Wait()
		p.stop = nil
	}
}
