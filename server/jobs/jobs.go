// Package jobs lets work outlast its caller: it hands a slow call off, lets any
// process await or cancel it, and resumes the ones whose process has died.
package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
)

// jobPoll is how soon a job's progress, end or cancellation reaches another process.
const jobPoll = 200 * time.Millisecond

// Runner runs a process's calls as jobs, and follows those of every other process.
type Runner struct {
	life     *Lifetime
	config   call.Config
	ledger   call.OpenLedger
	now      func() time.Time
	resumers map[string]Resumer

	mu       sync.Mutex
	leftJobs map[string]time.Time // by Job.Leave
}

// NewRunner returns a runner that can finish the orphans of the tools in resumers.
func NewRunner(life *Lifetime, config call.Config, ledger call.OpenLedger, now func() time.Time, resumers map[string]Resumer) *Runner {
	return &Runner{life: life, config: config, ledger: ledger, now: now, resumers: resumers, leftJobs: map[string]time.Time{}}
}

// Operation is work that may take longer than its caller waits.
type Operation struct {
	Tool string
	Do   func(context.Context, call.Caller) (any, error)
	// HandOffEarly hands the work off after a moment instead of the usual wait.
	HandOffEarly bool
}

// Run does the operation and returns its outcome. Work that outlasts the wait
// setting carries on as a job, and the outcome then says how to collect it.
func (r *Runner) Run(ctx context.Context, by call.Caller, op Operation) call.Outcome {
	settings, err := call.ReadSettings(r.config)
	if err != nil {
		return call.OutcomeOf(nil, err)
	}
	if ctx.Err() != nil || !r.life.enter() {
		return call.OutcomeOf(nil, context.Canceled)
	}
	working, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)() // until it is handed off, the work is the caller's to cancel
	job := r.newJob(op.Tool, by.Client, cancel)
	done := make(chan call.Outcome, 1)
	go func() {
		defer r.life.leave()
		defer cancel()
		result, err := op.Do(withJob(working, job), by)
		job.finish(working, result, err)
		done <- call.OutcomeOf(result, err)
	}()

	if op.HandOffEarly {
		settings.Wait = min(settings.Wait, jobPoll)
	}
	select {
	case outcome := <-done:
		return outcome
	case <-time.After(settings.Wait):
	}
	if job.Publish(working, nil) {
		return call.OutcomeOf(stillRunning(job.ID, job.progress()), nil)
	}
	return <-done
}

// Do runs work within the process's lifetime, as the job that [Runner.Run] or a
// resumption began, or else as a new one. A job is stored only once it is published.
func Do[R any](ctx context.Context, r *Runner, tool, client string, work func(context.Context, *Job) (R, error)) (result R, err error) {
	if !r.life.enter() {
		return result, call.AsError(context.Canceled)
	}
	defer r.life.leave()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.life.ctx, cancel)()

	job, begun := ctx.Value(jobKey{}).(*Job)
	if !begun {
		job = r.newJob(tool, client, cancel)
		defer func() { job.finish(ctx, result, err) }()
	}
	return work(ctx, job)
}

type jobKey struct{}

func withJob(ctx context.Context, job *Job) context.Context {
	return context.WithValue(ctx, jobKey{}, job)
}
