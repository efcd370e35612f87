package engine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gemdeck/gemdeck/usage"
)

// jobPoll is how soon a job's progress, end or cancellation reaches another process.
const jobPoll = 200 * time.Millisecond

// Operation is work that may outlast its caller's patience.
type Operation struct {
	Tool string
	Do   func(context.Context, Caller) (any, error)
	// Impatient hands the work off after a moment instead of the usual wait.
	Impatient bool
}

// Run does the operation and returns its outcome. Work that outlasts the wait
// setting carries on as a job, and the outcome then says how to collect it.
func (e *Engine) Run(ctx context.Context, by Caller, op Operation) Outcome {
	settings, err := e.settings()
	if err != nil {
		return OutcomeOf(nil, err)
	}
	if ctx.Err() != nil || !e.admit() {
		return OutcomeOf(nil, context.Canceled)
	}
	working, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)() // until it is handed off, the work is the caller's to cancel
	by.job = e.newJob(op.Tool, by, cancel)
	done := make(chan Outcome, 1)
	go func() {
		defer e.work.Done()
		defer cancel()
		result, err := op.Do(working, by)
		by.job.finish(working, result, err)
		done <- OutcomeOf(result, err)
	}()

	if op.Impatient {
		settings.Wait = min(settings.Wait, jobPoll)
	}
	select {
	case outcome := <-done:
		return outcome
	case <-time.After(settings.Wait):
	}
	if by.job.publish(working, nil) {
		return OutcomeOf(stillRunning(by.job.id, by.job.progress()), nil)
	}
	return <-done
}

// job is a call as other processes can see it. It reaches the ledger only once published.
type job struct {
	engine           *Engine
	id, tool, client string
	started          time.Time
	cancel           context.CancelFunc
	doing            atomic.Pointer[string]

	mu       sync.Mutex
	ledger   *usage.Ledger // set once published
	left     bool          // set when another process is to finish it
	finished chan struct{}
}

func (e *Engine) newJob(tool string, by Caller, cancel context.CancelFunc) *job {
	return &job{
		engine: e, id: strings.ToLower(rand.Text()[:12]), tool: tool, client: by.Client,
		started: time.Now(), cancel: cancel, finished: make(chan struct{}),
	}
}

func (j *job) progress() string {
	if doing := j.doing.Load(); doing != nil {
		return *doing
	}
	return ""
}

// publish lists the job for every process, and reports whether it is listed and
// still running. resume, if any, lets another process collect it should this one die.
func (j *job) publish(ctx context.Context, resume json.RawMessage) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	select {
	case <-j.finished:
		return false
	default:
	}
	ctx = context.WithoutCancel(ctx)
	if j.ledger != nil {
		return resume == nil || j.ledger.SetJobResume(ctx, j.id, resume) == nil
	}
	ledger, err := j.engine.Ledger(ctx)
	if err != nil || ledger.StartJob(ctx, usage.Job{ID: j.id, Tool: j.tool, Client: j.client, Started: j.started, Progress: j.progress(), Resume: resume}) != nil {
		return false
	}
	j.ledger = ledger
	j.engine.background(j.follow)
	return true
}

// follow carries progress out to the ledger, and a cancellation in from it.
func (j *job) follow(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-j.finished:
			return
		case <-time.After(jobPoll):
		}
		listed, err := j.ledger.Job(ctx, j.id)
		if err != nil {
			continue
		}
		if listed.CancelRequested {
			j.cancel()
		}
		if doing := j.progress(); doing != listed.Progress {
			_ = j.ledger.SetJobProgress(ctx, j.id, doing) // the next round tries again
		}
	}
}

// finish stores the outcome of a published job. Other calls' results are stored nowhere.
func (j *job) finish(ctx context.Context, result any, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer close(j.finished)
	if j.ledger == nil {
		return
	}
	if j.left {
		_ = j.ledger.LeaveJob(context.WithoutCancel(ctx), j.id, j.progress()) // its lease lapses anyway
		return
	}
	state := usage.JobDone
	if err != nil {
		state = usage.JobFailed
		if AsError(err).Code == Cancelled {
			state = usage.JobCancelled
		}
	}
	// If this fails the job's lease lapses, and readers see it as interrupted.
	_ = j.ledger.FinishJob(context.WithoutCancel(ctx), j.id, state, OutcomeOf(result, err).JSON)
}
