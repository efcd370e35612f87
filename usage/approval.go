package usage

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// ApprovalTime is how long a call waits for a person.
const ApprovalTime = time.Hour

// ErrNotWaiting means that a job does not wait for approval, or no longer does.
var ErrNotWaiting = errors.New("the job is not waiting for approval")

// Approval is where a job's latest question to the owner stands. It is empty if there was none.
type Approval string

// A question is waiting until it gets one of the other states.
const (
	ApprovalWaiting Approval = "waiting"
	Approved        Approval = "approved"
	Denied          Approval = "denied"
	Unanswered      Approval = "unanswered"
)

const awaitsApproval = `ended_at IS NULL AND approval = 'waiting' AND NOT cancel_requested`

// AwaitsApproval reports whether the job goes on only when a person says so.
func (j Job) AwaitsApproval() bool {
	return j.State == JobRunning && j.Approval == ApprovalWaiting && !j.CancelRequested
}

// Price words the estimate that a person is asked to approve.
func (j Job) Price() string {
	if j.Estimate == nil {
		return "an unknown amount"
	}
	return "up to " + j.Estimate.String()
}

// Question says who wants to spend what, in a sentence.
func (j Job) Question() string {
	question := cmp.Or(j.Client, "An agent") + " wants to spend " + j.Price()
	if j.Model != "" {
		question += " on " + j.Tool + " with " + j.Model
	}
	if j.Project != "" {
		question += ", in " + j.Project
	}
	return question + "."
}

// AskApproval puts a running job's model and estimate to the owner. A nil estimate is an unknown price.
// The caller ends with [Ledger.DropQuestion].
func (l *Ledger) AskApproval(ctx context.Context, j Job) error {
	return l.write(ctx, func(t *tx) error {
		model := j.Model
		if j.Unlogged {
			model, _ = "", l.keepNames(j) // the cost alone is still a question
		}
		return t.update(ErrNotFound, `
			UPDATE jobs SET approval = ?, model = ?, estimate = ?, asked_at = ?, transient = 0
			WHERE id = ? AND ended_at IS NULL`, ApprovalWaiting, model, j.Estimate, t.now.UnixMilli(), j.ID)
	})
}

// AnswerApproval gives a waiting job its answer. Only the first counts, and no approval
// comes later than [ApprovalTime]: any other fails with [ErrNotWaiting].
func (l *Ledger) AnswerApproval(ctx context.Context, id string, answer Approval) error {
	return l.write(ctx, func(t *tx) error {
		return t.update(ErrNotWaiting, `UPDATE jobs SET approval = ?1 WHERE id = ?2 AND `+awaitsApproval+` AND (?1 != ?3 OR asked_at > ?4)`,
			answer, id, Approved, t.now.Add(-ApprovalTime).UnixMilli())
	})
}

// Approvals returns the jobs that wait for a person, oldest first.
func (l *Ledger) Approvals(ctx context.Context) ([]Job, error) {
	return read(ctx, l, func(s snapshot) ([]Job, error) {
		return l.withNames(all(s, (*Job).fields, selectJobs+` WHERE `+awaitsApproval+` ORDER BY asked_at, id`))
	})
}
