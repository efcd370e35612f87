package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// Job is a call as other processes can see it. It reaches the ledger only once published.
type Job struct {
	// ID is what get_job takes.
	ID string

	runner   *Runner
	caller   context.Context // ends when the caller gives up
	cancel   context.CancelFunc
	ended    context.Context // ends with the work
	end      context.CancelFunc
	finished chan struct{} // closed once the outcome is stored, if it is to be
	doing    atomic.Pointer[string]
	left     atomic.Bool // set when another process is to finish it
	trail    *files.Trail

	// request is set for a paid call, and earlier while that waits for another job's result.
	request atomic.Pointer[request]
	earlier atomic.Pointer[usage.Job]
	// collected is the id of the job whose result this one returns. Only the work's goroutine sets it.
	collected string

	mu      sync.Mutex // held while the ledger is written
	row     usage.Job
	ledger  *usage.Ledger // set once published
	written revision
	// unattended is set once the caller has gone, or has been given the job's id in place of a result.
	unattended bool
	unlock     func() // frees the request's lock, once the ledger has the job
}

// revision is what can change in a running job's row.
type revision struct {
	progress, request, resume string
	transient                 bool
	steps                     int
}

func (r *Runner) newJob(caller context.Context, row usage.Job, cancel context.CancelFunc) *Job {
	row.ID, row.Started, row.Transient = cmp.Or(row.ID, strings.ToLower(rand.Text()[:12])), r.now(), true
	j := &Job{
		ID: row.ID, runner: r, caller: caller, cancel: cancel, row: row,
		finished: make(chan struct{}), trail: files.NewTrail(), unlock: func() {},
	}
	j.ended, j.end = context.WithCancel(context.Background())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[j.ID] = j
	return j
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

// Trail is where a paid call notes the files that it reads and writes.
func (j *Job) Trail() *files.Trail { return j.trail }

// Publish lists the job for every process and keeps its result, and reports whether it is listed
// and still running. resume, if any, lets another process collect it should this one die.
func (j *Job) Publish(ctx context.Context, resume json.RawMessage) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ended.Err() != nil {
		return false
	}
	if j.row.Transient = false; resume != nil {
		j.row.Resume = resume
	}
	return j.write(context.WithoutCancel(ctx)) == nil
}

// handOff publishes the job for a caller that will ask for it by its id.
func (j *Job) handOff(ctx context.Context) (row usage.Job, ok bool) {
	if !j.Publish(ctx, nil) {
		return row, false
	}
	return usage.Job{ID: j.ID, State: usage.JobRunning, Progress: j.progress()}, j.release(ctx)
}

// release lets a retry take the job, whose own caller no longer waits. It reports false if the work has ended.
func (j *Job) release(ctx context.Context) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ended.Err() != nil {
		return false
	}
	if j.unattended {
		return true
	}
	j.unattended, ctx = true, context.WithoutCancel(ctx)
	if j.row.Request == "" {
		return true
	}
	if !j.request.Load().namesFile { // a retry can come sooner than a commit
		defer j.runner.files.LockRequest(ctx, j.row.Request)()
	}
	// If the ledger fails now, the outcome is stored as undelivered all the same.
	if j.ledger == nil {
		_ = j.write(ctx)
	} else {
		_ = j.ledger.MarkDeparted(ctx, j.ID, j.runner.files.Process())
	}
	return true
}

// list shows a call that is taking a while to other processes, which can then cancel it.
func (j *Job) list() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ended.Err() == nil {
		_ = j.write(j.ended) // the call needs none of this
	}
}

// Show lists a long call that does its own resuming, so that other processes can watch and cancel it.
func (j *Job) Show(c *call.Call) {
	j.describe(c)
	j.list()
}

// refresh brings a published job's row up to date, unless that is being written.
func (j *Job) refresh() {
	if !j.mu.TryLock() {
		return
	}
	defer j.mu.Unlock()
	if j.ledger != nil && j.ended.Err() == nil {
		_ = j.write(j.ended) // the next round tries again
	}
}

// visibleRow returns as much of the job as the ledger may know. The caller holds mu.
func (j *Job) visibleRow() usage.Job {
	row := j.row
	row.Progress, row.Process = j.progress(), j.runner.files.Process()
	if row.Unlogged {
		if row.Client, row.Project, row.Progress = "", "", ""; row.Resume == nil { // resuming goes by the tool
			row.Tool = ""
		}
	}
	return row
}

// sealed adds the inputs that the call has read so far.
func (j *Job) sealed(row usage.Job) usage.Job {
	if req := j.request.Load(); req != nil && row.Request != "" {
		row.Inputs = req.seal(j.trail.Inputs())
	}
	return row
}

// write adds or updates the job's row, if it has changed. The caller holds mu.
func (j *Job) write(ctx context.Context) error {
	row := j.visibleRow()
	latest := revision{row.Progress, row.Request, string(row.Resume), row.Transient, j.trail.Steps()}
	if j.ledger != nil && latest == j.written {
		return nil
	}
	row = j.sealed(row)
	var err error
	if j.ledger != nil {
		err = j.ledger.UpdateJob(ctx, row)
	} else {
		err = j.start(ctx, row)
	}
	if err == nil {
		j.written = latest
	}
	if row.Request != "" && (err == nil || ctx.Err() == nil) {
		j.unlock()
	}
	return err
}

func (j *Job) start(ctx context.Context, row usage.Job) error {
	ledger, err := j.runner.ledger(ctx)
	if err != nil {
		return err
	}
	if !j.unattended {
		row.Recipient = row.Process
	}
	if err := ledger.StartJob(ctx, row); err != nil {
		return err
	}
	j.ledger = ledger
	j.runner.watch(ledger)
	return nil
}

// Leave hands the job on to another process when its work returns, instead of ending it.
func (j *Job) Leave() {
	j.left.Store(true)
	j.runner.mu.Lock()
	defer j.runner.mu.Unlock()
	j.runner.leftJobs[j.ID] = j.runner.now()
}

// CancelRequested reports whether someone has cancelled the job by its id. A
// caller that merely goes away has not.
func (j *Job) CancelRequested(ctx context.Context) bool {
	ledger, err := j.runner.ledger(ctx)
	if err != nil {
		return false
	}
	listed, err := ledger.Job(ctx, j.ID)
	return err == nil && listed.CancelRequested
}

// Unlogged reports whether the job began under no_usage_log, which then binds any process that finishes it.
func (j *Job) Unlogged() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.row.Unlogged
}

// describe adds what a paid call knows of itself to its row.
func (j *Job) describe(c *call.Call) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.row.Tool, j.row.Project, j.row.Unlogged = c.Tool, c.Caller.Project, j.row.Unlogged || c.Settings.NoUsageLog
}
