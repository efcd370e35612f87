package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// extras is what is stored beside a job's result.
type extras struct {
	Picture *call.Picture `json:",omitempty"`
	Saved   files.Outputs `json:",omitempty"`
}

func extrasOf(row usage.Job) (e extras) {
	_ = json.Unmarshal(row.Extras, &e) // a job may have none
	return e
}

// finish ends the job, and stores its outcome if anyone but its caller may come for it.
// lost, unless it is nil, is for an outcome that then fails to reach that caller.
func (j *Job) finish(ctx context.Context, outcome func() call.Outcome, failure error) (lost func()) {
	j.end()
	defer j.retire()
	if lost = j.record(ctx, outcome, failure); lost == nil {
		return nil
	}
	lost = sync.OnceFunc(lost)
	if keep, ok := j.caller.Value(receiptKey{}).(func(func())); ok {
		keep(lost)
	}
	if j.caller.Err() != nil { // it went meanwhile, and its retry is waiting for this job to retire
		lost()
		return nil
	}
	return lost
}

func (j *Job) record(ctx context.Context, outcome func() call.Outcome, failure error) (lost func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.unlock()
	ctx = context.WithoutCancel(ctx)
	attended := !j.unattended && j.caller.Err() == nil
	if j.left.Load() && j.ledger != nil {
		if j.row.Unlogged {
			j.doing.Store(nil)
		}
		_ = j.ledger.MarkDeparted(ctx, j.ID, j.runner.files.Process()) // or it is free once this process ends
		_ = j.ledger.LeaveJob(ctx, j.ID, j.progress())                 // its lease lapses anyway
		return nil
	}
	if j.collected != "" {
		lost = j.runner.deliver(ctx, j.collected, attended)
	}

	isPaid := j.row.Request != "" && (failure == nil || call.AsError(failure).Bill != nil)
	stored := !j.row.Transient || isPaid && (!attended || j.hasTwin())
	if !stored && j.ledger != nil {
		if stored = errors.Is(j.ledger.DropJob(ctx, j.ID), usage.ErrTaken); !stored {
			j.ledger = nil
		}
	}
	if stored {
		j.store(ctx, outcome(), failure, attended)
	}
	switch {
	case !isPaid || !attended:
		return lost
	case stored:
		return func() { j.runner.undeliver(ctx, j.ID) }
	}
	return func() {
		defer j.runner.files.LockRequest(ctx, j.row.Request)()
		j.mu.Lock()
		defer j.mu.Unlock()
		j.store(ctx, outcome(), failure, false)
	}
}

func (j *Job) retire() {
	j.runner.mu.Lock()
	defer j.runner.mu.Unlock()
	if j.runner.running[j.ID] == j {
		delete(j.runner.running, j.ID)
	}
	close(j.finished)
}

// hasTwin reports whether another call of this process asks for the same file in the same way.
func (j *Job) hasTwin() bool {
	return j.request.Load().namesFile && slices.ContainsFunc(j.runner.runningJobs(), j.asksTheSameAs)
}

func (j *Job) asksTheSameAs(other *Job) bool {
	theirs := other.request.Load()
	return other != j && theirs != nil && theirs.digest == j.request.Load().digest
}

// store writes the outcome down. If that fails the job's lease lapses, and readers see it as interrupted.
func (j *Job) store(ctx context.Context, outcome call.Outcome, failure error, delivered bool) {
	ledger, err := j.runner.ledger(ctx)
	if err != nil {
		return
	}
	var delivery usage.Delivery
	if delivered {
		delivery = usage.Delivered
	} else if !j.unattended {
		delivery = usage.Departed
	}
	j.ledger, j.row.Transient, j.unattended = ledger, false, !delivered

	row := j.sealed(j.visibleRow())
	row.State, row.Result = usage.JobDone, outcome.JSON
	if failure != nil {
		row.State = usage.JobFailed
		if call.AsError(failure).Code == call.Cancelled {
			row.State = usage.JobCancelled
		}
	}
	beside, _ := json.Marshal(extras{outcome.Picture, j.trail.Outputs()}) // bytes and strings always encode
	if row.Unlogged {
		j.runner.unlogged.keep(usage.Job{ID: j.ID, Result: row.Result, Extras: beside, Ended: j.runner.now()})
		row.Result = nil
	} else if string(beside) != "{}" {
		row.Extras = beside
	}
	_ = ledger.FinishJob(ctx, row, delivery)
}

// deliver records whether a stored result is on its way to a caller, and returns what takes that back.
// Failing to say so can only make a later request collect it once more.
func (r *Runner) deliver(ctx context.Context, id string, attended bool) (lost func()) {
	ledger, err := r.ledger(ctx)
	switch {
	case err != nil:
		return nil
	case !attended:
		_ = ledger.MarkDeparted(ctx, id, r.files.Process())
		return nil
	}
	_ = ledger.MarkDelivered(ctx, id)
	return func() { r.undeliver(ctx, id) }
}

func (r *Runner) undeliver(ctx context.Context, id string) {
	if ledger, err := r.ledger(ctx); err == nil {
		_ = ledger.MarkUndelivered(ctx, id) // get_job still has the result
	}
}

// unloggedResults holds the results that may not reach the disk, for as long as the ledger would.
type unloggedResults struct {
	mu   sync.Mutex
	jobs map[string]usage.Job
}

func (u *unloggedResults) keep(row usage.Job) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.jobs == nil {
		u.jobs = map[string]usage.Job{}
	}
	maps.DeleteFunc(u.jobs, func(_ string, old usage.Job) bool { return row.Ended.Sub(old.Ended) > 24*time.Hour })
	u.jobs[row.ID] = row
}

func (u *unloggedResults) complete(row usage.Job) usage.Job {
	u.mu.Lock()
	defer u.mu.Unlock()
	if kept, ok := u.jobs[row.ID]; ok {
		row.Result, row.Extras = kept.Result, kept.Extras
	}
	return row
}

func (u *unloggedResults) clear() (hadAny bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	hadAny, u.jobs = u.jobs != nil, nil
	return hadAny
}
