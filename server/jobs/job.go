package jobs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// Job is a call as other processes can see it. It reaches the ledger only once published.
type Job struct {
	// ID is what get_job takes.
	ID string

	runner       *Runner
	tool, client string
	started      time.Time
	cancel       context.CancelFunc
	doing        atomic.Pointer[string]

	mu       sync.Mutex
	ledger   *usage.Ledger // set once published
	left     bool          // set when another process is to finish it
	finished chan struct{}
}

func (r *Runner) newJob(tool, client string, cancel context.CancelFunc) *Job {
	return &Job{
		ID: strings.ToLower(rand.Text()[:12]), runner: r, tool: tool, client: client,
		started: r.now(), cancel: cancel, finished: make(chan struct{}),
	}
}

// Track returns a progress function that tells the job, and then next, if there is one.
func (j *Job) Track(next func(doing string)) func(doing string) {
	return func(doing string) {
		j.doing.Store(&doing)
		if next != nil {
			next(doing)
		}
	}
}

func (j *Job) progress() string {
	if doing := j.doing.Load(); doing != nil {
		return *doing
	}
	return ""
}

// Publish lists the job for every process, and reports whether it is listed and
// still running. resume, if any, lets another process collect it should this one die.
func (j *Job) Publish(ctx context.Context, resume json.RawMessage) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	select {
	case <-j.finished:
		return false
	default:
	}
	ctx = context.WithoutCancel(ctx)
	if j.ledger != nil {
		return resume == nil || j.ledger.SetJobResume(ctx, j.ID, resume) == nil
	}
	ledger, err := j.runner.ledger(ctx)
	if err != nil || ledger.StartJob(ctx, usage.Job{ID: j.ID, Tool: j.tool, Client: j.client, Started: j.started, Progress: j.progress(), Resume: resume}) != nil {
		return false
	}
	j.ledger = ledger
	j.runner.life.Go(j.follow)
	return true
}

// follow carries progress out to the ledger, and a cancellation in from it.
func (j *Job) follow(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-j.finished:
			return
		case <-time.After(jobPoll):
		}
		listed, err := j.ledger.Job(ctx, j.ID)
		if err != nil {
			continue
		}
		if listed.CancelRequested {
			j.cancel()
		}
		if doing := j.progress(); doing != listed.Progress {
			_ = j.ledger.SetJobProgress(ctx, j.ID, doing) // the next round tries again
		}
	}
}

// finish stores the outcome of a published job. Other calls' results are stored nowhere.
func (j *Job) finish(ctx context.Context, result any, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer close(j.finished)
	if j.ledger == nil {
		return
	}
	if j.left {
		_ = j.ledger.LeaveJob(context.WithoutCancel(ctx), j.ID, j.progress()) // its lease lapses anyway
		return
	}
	state := usage.JobDone
	if err != nil {
		state = usage.JobFailed
		if call.AsError(err).Code == call.Cancelled {
			state = usage.JobCancelled
		}
	}
	// If this fails the job's lease lapses, and readers see it as interrupted.
	_ = j.ledger.FinishJob(context.WithoutCancel(ctx), j.ID, state, call.OutcomeOf(result, err).JSON)
}

// Leave hands the job on to another process when its work returns, instead of ending it.
func (j *Job) Leave() {
	j.runner.mu.Lock()
	j.runner.leftJobs[j.ID] = j.runner.now()
	j.runner.mu.Unlock()

	j.mu.Lock()
	defer j.mu.Unlock()
	j.left = true
}

// CancelRequested reports whether someone has cancelled the job by its id. A
// caller that merely goes away has not.
func (j *Job) CancelRequested(ctx context.Context) bool {
	j.mu.Lock()
	ledger := j.ledger
	j.mu.Unlock()
	if ledger == nil {
		return false
	}
	listed, err := ledger.Job(ctx, j.ID)
	return err == nil && listed.CancelRequested
}
