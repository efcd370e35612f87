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

// AdoptOrphans takes over the resumable jobs of dead processes. It does not wait for them.
func (r *Runner) AdoptOrphans(ctx context.Context) {
	if ledger, err := r.ledger(ctx); err == nil {
		r.adopt(ctx, ledger, 0)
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
	orphans, _ := ledger.ClaimOrphans(ctx, r.recentlyLeft()...) // the next look tries again
	var adopted []*Job
	for _, orphan := range orphans {
		// Cancelling is up to the resumer, which asks the service.
		j := r.newJob(orphan.Tool, orphan.Client, func() {})
		j.ID, j.ledger = orphan.ID, ledger
		resumer, known := r.resumers[orphan.Tool]
		if !known { // a later version's tool
			j.Leave()
			j.finish(ctx, nil, nil)
			continue
		}
		adopted = append(adopted, j)
		r.life.Go(j.follow)
		r.life.Go(func(ctx context.Context) {
			result, err := resumer.Collect(withJob(ctx, j), call.Caller{Client: j.client}, orphan.Resume)
			// Whatever stopped this process before it could ask, another may get further.
			if err != nil && call.AsError(err).Bill == nil && r.now().Sub(orphan.Started) < resumer.KeptFor {
				j.Leave()
			}
			j.finish(ctx, result, err)
		})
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
