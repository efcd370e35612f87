// Package jobs lets work outlast its caller. It hands a slow call off, lets any process
// await, approve or cancel it, gives a retry the result that its first caller never got,
// and resumes the jobs whose process has died.
//
// A quick call whose caller stays is never written down. One that runs on is listed
// in the ledger, and its result is stored only if somebody else may come for it.
package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// jobPoll is how soon a job's progress, end or cancellation reaches another process.
const jobPoll = 200 * time.Millisecond

// Runner runs a process's calls as jobs, and follows those of every other process.
type Runner struct {
	life     *Lifetime
	config   call.Config
	ledger   call.OpenLedger
	store    *output.Store
	files    *files.Store
	now      func() time.Time
	resumers map[string]Resumer
	// unloggedKey digests the requests that no other process is to recognise.
	unloggedKey []byte
	unlogged    unloggedResults

	mu       sync.Mutex
	key      []byte // of requests' digests, once read
	running  map[string]*Job
	watching bool
	leftJobs map[string]time.Time // by Job.Leave
}

// NewRunner returns a runner that can finish the orphans of the tools in resumers.
func NewRunner(life *Lifetime, config call.Config, ledger call.OpenLedger, store *output.Store, now func() time.Time, resumers map[string]Resumer) *Runner {
	return &Runner{
		life: life, config: config, ledger: ledger, store: store, files: store.Files(), now: now, resumers: resumers,
		unloggedKey: []byte(rand.Text()), running: map[string]*Job{}, leftJobs: map[string]time.Time{},
	}
}

// Operation is work that may take longer than its caller waits.
type Operation struct {
	Tool string
	Do   func(context.Context, call.Caller) (any, error)
}

// Run does the operation and returns its outcome. Work that outlasts the wait setting,
// or needs approval, carries on as a job, and the outcome then says how to collect it.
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
	job := r.newJob(ctx, usage.Job{Tool: op.Tool, Client: by.Client, Unlogged: settings.NoUsageLog}, cancel)
	awaiting, done := make(chan struct{}), make(chan call.Outcome, 1)
	signal := sync.OnceFunc(func() { close(awaiting) })
	by.Awaiting = func(context.Context, usage.Job) { signal() }
	go func() {
		defer r.life.leave()
		defer cancel()
		result, err := op.Do(withJob(working, job), by)
		outcome := call.OutcomeOf(result, err)
		outcome.Lost = job.finish(working, func() call.Outcome { return outcome }, err)
		if job.left.Load() && working.Err() != nil {
			r.takeBack(job.ID)
		}
		done <- outcome
	}()

	select {
	case outcome := <-done:
		return outcome
	case <-awaiting:
	case <-time.After(settings.Wait):
	}
	if earlier := job.earlier.Load(); earlier != nil { // one piece of work has one id
		cancel()
		<-job.finished
		if job.collected != "" {
			return <-done
		}
		return r.runningOutcome(ctx, *earlier)
	}
	if row, ok := job.handOff(working); ok {
		return r.runningOutcome(ctx, row)
	}
	return <-done
}

// Do runs work within the process's lifetime, as the job that [Runner.Run] or a
// resumption began, or else as a new one. If ctx ends first, the result counts as undelivered.
func Do[R any](ctx context.Context, r *Runner, tool, client string, work func(context.Context, *Job) (R, error)) (result R, err error) {
	if !r.life.enter() {
		return result, call.AsError(context.Canceled)
	}
	defer r.life.leave()
	working, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.life.ctx, cancel)()

	job, begun := ctx.Value(jobKey{}).(*Job)
	if !begun {
		job = r.newJob(ctx, usage.Job{Tool: tool, Client: client}, cancel)
		working = withJob(working, job)
		defer func() { job.finish(working, func() call.Outcome { return call.OutcomeOf(result, err) }, err) }()
	}
	return work(working, job)
}

// WithReceipt returns a context whose paid call gives keep its [call.Outcome.Lost] while a retry
// would still wait for it. So whenever the caller gives up, either the call or keep's owner can say so.
func WithReceipt(ctx context.Context, keep func(lost func())) context.Context {
	return context.WithValue(ctx, receiptKey{}, keep)
}

type (
	jobKey     struct{}
	receiptKey struct{}
)

func withJob(ctx context.Context, job *Job) context.Context {
	return context.WithValue(ctx, jobKey{}, job)
}

func (r *Runner) runningJobs() []*Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.running))
}

// watch starts to carry the jobs' progress out to the ledger, and cancellations in from it, until none runs.
func (r *Runner) watch(ledger *usage.Ledger) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watching {
		return
	}
	r.watching = true
	r.life.Go(func(ctx context.Context) {
		for call.Sleep(ctx, jobPoll) == nil && r.keepsWatching() {
			cancelled, _ := ledger.CancelledJobs(ctx) // the next round tries again
			running := r.runningJobs()
			for _, j := range running {
				if slices.Contains(cancelled, j.ID) {
					j.cancel()
				}
			}
			var updating sync.WaitGroup // together, they share a commit
			for _, j := range running {
				updating.Go(j.refresh)
			}
			updating.Wait()
		}
	})
}

func (r *Runner) keepsWatching() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watching = len(r.running) > 0
	return r.watching
}

// Cancel stops what a running call of any process has not yet sent. It does not wait for the call to end.
func (r *Runner) Cancel(ctx context.Context, id string) error {
	ledger, err := r.ledger(ctx)
	if err != nil {
		return err
	}
	// A call's charge is in the ledger a moment before its job is.
	for deadline := time.Now().Add(2 * listAfter); ; {
		switch err := ledger.CancelJob(ctx, id); {
		case err == nil:
			return nil
		case !errors.Is(err, usage.ErrNotFound):
			return call.LedgerError(err)
		case time.Now().After(deadline) || call.Sleep(ctx, jobPoll/2) != nil:
			return call.Invalid("no call %q is running", id)
		}
	}
}

// Close removes the jobs whose results end with this process. Their work has ended by now.
func (r *Runner) Close(ctx context.Context) {
	if !r.unlogged.clear() {
		return
	}
	if ledger, err := r.ledger(ctx); err == nil {
		_ = ledger.ForgetUnloggedJobs(ctx, r.files.Process()) // they hold only times, and expire anyway
	}
}
