package jobs

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

const (
	// orphanGrace is how long a listing waits for orphans, so that a finished one shows as done.
	orphanGrace = 3 * time.Second
	// orphanRetryDelay is how long a process that could not reach one leaves it to the others.
	orphanRetryDelay = time.Minute
)

// A Resumer finishes one tool's job for a process that died.
type Resumer struct {
	// Collect is given what the job published. It runs its work through [Do].
	Collect func(ctx context.Context, by call.Caller, state json.RawMessage) (any, error)
	// KeptFor is how long the service keeps the result, and so how long it is worth trying.
	KeptFor time.Duration
}

// AdoptOrphans rescues what dead processes had received, and takes over their resumable jobs. It does not wait for those.
func (r *Runner) AdoptOrphans(ctx context.Context) {
	r.store.Sweep()
	if ledger, err := r.ledger(ctx); err == nil {
		r.adopt(ctx, ledger, 0)
	}
}

// takeBack carries on with a job that was left only because its caller went. A retry
// then need not wait for another process, which under no_usage_log would keep the result to itself.
func (r *Runner) takeBack(id string) {
	r.mu.Lock()
	delete(r.leftJobs, id)
	r.mu.Unlock()
	if ledger, err := r.ledger(r.life.ctx); err == nil && r.life.ctx.Err() == nil {
		r.adopt(r.life.ctx, ledger, 0)
	}
}

// recentlyLeft lists the jobs that this process has lately left to others.
func (r *Runner) recentlyLeft() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.leftJobs, func(_ string, left time.Time) bool { return r.now().Sub(left) > orphanRetryDelay })
	return slices.Collect(maps.Keys(r.leftJobs))
}

// adopt takes over the jobs of dead processes, and waits up to grace for them to end.
func (r *Runner) adopt(ctx context.Context, ledger *usage.Ledger, grace time.Duration) {
	_ = ledger.LapseJobs(ctx, r.files.HasEnded)                 // or their leases run out
	orphans, _ := ledger.ClaimOrphans(ctx, r.recentlyLeft()...) // the next look tries again
	var adopted []*Job
	for _, orphan := range orphans {
		j := r.resume(orphan, ledger)
		resumer, known := r.resumers[orphan.Tool]
		if !known || !r.life.enter() { // a later version's tool, or this process is closing
			j.Leave()
			j.finish(ctx, nil, nil)
			continue
		}
		adopted = append(adopted, j)
		go func(ctx context.Context) {
			defer r.life.leave()
			result, err := resumer.Collect(withJob(ctx, j), call.Caller{Client: orphan.Client}, orphan.Resume)
			// Whatever stopped this process before it could ask, another may get further.
			if err != nil && call.AsError(err).Bill == nil && r.now().Sub(orphan.Started) < resumer.KeptFor {
				j.Leave()
			}
			j.finish(ctx, func() call.Outcome { return call.OutcomeOf(result, err) }, err)
		}(r.life.ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for _, j := range adopted {
		select {
		case <-j.finished:
		case <-ctx.Done():
		}
	}
}

// resume makes an orphan a job of this process. Cancelling it is up to the resumer, which asks the service.
func (r *Runner) resume(orphan usage.Job, ledger *usage.Ledger) *Job {
	orphan.Request = "" // the ledger keeps it, with the inputs that only its first process saw
	j := r.newJob(context.Background(), orphan, func() {})
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ledger, j.row.Transient, j.unattended = ledger, false, true
	r.watch(ledger)
	return j
}
