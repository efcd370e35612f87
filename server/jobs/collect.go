package jobs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// How long a paid call runs before it is listed. One that names its file is
// listed sooner, since the same request from another process waits until then.
const listAfter, listFileAfter = 500 * time.Millisecond, 100 * time.Millisecond

// cancelLag is how long a retry waits to hear that another caller has given up. A client sends
// both at once, and over HTTP or through two processes the retry can arrive first.
const cancelLag = 150 * time.Millisecond

// Collect is the first step of a paid call. It returns the outcome of an earlier call with
// the same arguments and inputs that never reached its caller, waiting for it if need be.
// A call that names its file also joins one that is still being waited for.
//
// If there is none it returns nil, and this job is the one that later calls find. So it
// does when the ledger fails, which is for the budget to judge.
func (j *Job) Collect(ctx context.Context, c *call.Call, scope files.Scope, arguments any) (*call.Outcome, error) {
	r := j.runner
	j.describe(c)
	req, err := r.identify(c, scope, arguments)
	if err != nil || req.dryRun {
		j.trail.Ignore()
		return nil, nil //nolint:nilerr // without a key there is nothing to find
	}
	j.request.Store(req)
	ledger, err := r.ledger(ctx)
	if err != nil {
		return nil, nil //nolint:nilerr // as above
	}
	j.awaitDeparted(ctx)
	try := retry{job: j, call: c, scope: scope, request: req, ledger: ledger, passed: map[string]bool{}}
	for ctx.Err() == nil {
		unlock := try.lock(ctx)
		earlier, found := try.next(ctx)
		if !found && try.sawClaimed && call.Sleep(ctx, cancelLag) == nil {
			unlock()
			j.awaitDeparted(ctx)
			unlock = try.lock(ctx)
			earlier, found = try.next(ctx)
		}
		if !found {
			j.lead(ctx, unlock)
			return nil, nil
		}
		unlock()
		if outcome := try.collect(ctx, earlier); outcome != nil {
			j.collected = earlier.ID
			return outcome, nil
		}
	}
	return nil, ctx.Err()
}

// awaitDeparted waits until the ledger knows of this process's own callers who asked the same and have gone.
func (j *Job) awaitDeparted(ctx context.Context) {
	for _, other := range j.runner.runningJobs() {
		if j.asksTheSameAs(other) && other.caller.Err() != nil && (other.isOnlyRetrying() || !other.release(ctx)) {
			select {
			case <-other.finished:
			case <-ctx.Done():
			}
		}
	}
}

// isOnlyRetrying reports whether the job has no work or id of its own, and so ends
// with its caller. Until then it may have a claim on an earlier job.
func (j *Job) isOnlyRetrying() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.row.Request == "" && j.row.Transient
}

// lead makes the job stand for its request.
func (j *Job) lead(ctx context.Context, unlock func()) {
	req, delay := j.request.Load(), listAfter
	if req.namesFile {
		delay = listFileAfter
	}
	j.mu.Lock()
	j.row.Request, j.unlock = req.digest, sync.OnceFunc(unlock)
	j.mu.Unlock()
	listing := time.AfterFunc(delay, j.list)
	stopWatchingCaller := context.AfterFunc(j.caller, func() { j.release(ctx) })
	context.AfterFunc(j.ended, func() {
		listing.Stop()
		stopWatchingCaller()
	})
}

// A retry is a call's search for an earlier one.
type retry struct {
	job     *Job
	call    *call.Call
	scope   files.Scope
	request *request
	ledger  *usage.Ledger
	passed  map[string]bool // the jobs already looked at
	// sawClaimed is set by next if it passed over a job only because someone waits for it.
	sawClaimed bool
}

// lock makes looking for a job and becoming it one step, for calls that must not run twice at once.
func (t *retry) lock(ctx context.Context) (unlock func()) {
	if t.request.namesFile {
		return t.job.runner.files.LockRequest(ctx, t.request.digest)
	}
	t.job.runner.files.AwaitRequest(ctx, t.request.digest)
	return func() {}
}

// next returns a job of the same request whose result this call may take.
func (t *retry) next(ctx context.Context) (usage.Job, bool) {
	t.sawClaimed = false
	rows, _ := t.ledger.JobsFor(ctx, t.request.digest)
	i := slices.IndexFunc(rows, func(row usage.Job) bool {
		switch {
		case t.passed[row.ID], row.State == usage.JobCancelled:
			return false
		case t.request.namesFile:
			return row.Delivered.IsZero() || row.State == usage.JobRunning || row.Delivered.After(t.job.row.Started)
		case !row.Delivered.IsZero():
			return false
		case t.isUnclaimed(row):
			return true
		}
		t.sawClaimed = true
		return false
	})
	if i < 0 {
		return usage.Job{}, false
	}
	t.passed[rows[i].ID] = true
	return rows[i], true
}

func (t *retry) isUnclaimed(row usage.Job) bool {
	store := t.job.runner.files
	return row.Recipient == "" || row.Recipient != store.Process() && store.HasEnded(row.Recipient)
}

// collect takes a job and waits for it. It returns nil if the outcome is not what this call would get.
func (t *retry) collect(ctx context.Context, found usage.Job) *call.Outcome {
	r := t.job.runner
	r.adopt(ctx, t.ledger, 0)
	row, err := r.look(ctx, t.ledger, found.ID)
	if err != nil {
		return nil
	}
	// Another call that writes the same file is waited for either way: its edit in place may be why the input differs.
	same := t.hasSameInputs(ctx, row)
	if !same && !t.request.namesFile {
		return nil
	}
	claimed := found.Delivered.IsZero() && t.isUnclaimed(found)
	if !t.take(context.WithoutCancel(ctx), found, claimed) {
		return nil
	}
	wasRunning := row.State == usage.JobRunning
	if wasRunning {
		if row, err = t.follow(ctx, row, same); err != nil {
			if claimed {
				r.deliver(context.WithoutCancel(ctx), found.ID, false)
			}
			return nil
		}
		same = t.hasSameInputs(ctx, row)
	}
	if same && t.isOfUse(ctx, row, wasRunning) {
		return new(r.endedOutcome(row))
	}
	r.deliver(context.WithoutCancel(ctx), row.ID, ctx.Err() == nil) // this call's own result takes its place
	return nil
}

// take becomes the job's recipient if it has none, and in any case has its result kept.
func (t *retry) take(ctx context.Context, row usage.Job, asRecipient bool) bool {
	granted := func(err error) bool { return err == nil || errors.Is(err, usage.ErrLocked) } // better shared than paid again
	if asRecipient {
		if err := t.ledger.PassJob(ctx, row.ID, row.Recipient, t.job.runner.files.Process()); !errors.Is(err, usage.ErrTaken) {
			return granted(err)
		}
	}
	return t.request.namesFile && granted(t.ledger.KeepJob(ctx, row.ID))
}

// follow waits for a job to end, and reports how it is getting on as this call's own progress.
func (t *retry) follow(ctx context.Context, row usage.Job, same bool) (usage.Job, error) {
	defer t.job.earlier.Store(nil)
	question := prompt{by: t.call.Caller}
	defer question.end()
	var told string
	return t.job.runner.await(ctx, t.ledger, row.ID, func(row usage.Job) bool {
		if row.Progress != told {
			told = row.Progress
			t.call.Progress("%s", told)
		}
		if same {
			t.job.earlier.Store(&row)
			question.update(ctx, row)
		}
		return true
	})
}

func (t *retry) hasSameInputs(ctx context.Context, row usage.Job) bool {
	inputs, err := t.request.unseal(row.Inputs)
	return err == nil && t.scope.Finds(ctx, inputs, extrasOf(row).Saved)
}

// isOfUse reports whether an ended job's outcome answers this call. A failure does
// if it says where a paid result is kept, or came while this call waited for it.
func (t *retry) isOfUse(ctx context.Context, row usage.Job, waitedFor bool) bool {
	switch saved := extrasOf(row).Saved; {
	case row.State == usage.JobInterrupted:
		return len(t.job.runner.rescued(row.ID)) > 0
	case len(row.Result) == 0, row.State == usage.JobCancelled && !row.CancelRequested:
		return false
	case row.State == usage.JobDone, len(saved) > 0:
		changed := saved.Changed()
		return len(changed) == 0 || t.putBack(ctx, row, changed)
	}
	return waitedFor && (row.State == usage.JobFailed || row.CancelRequested)
}

// putBack undoes later saves over a job's files, as a new result would. An edit in place
// is left alone: its input has changed, so this is another request.
func (t *retry) putBack(ctx context.Context, row usage.Job, changed files.Outputs) bool {
	inputs, err := t.request.unseal(row.Inputs)
	return err == nil && !t.request.keepsFiles && t.scope.Finds(ctx, inputs, nil) &&
		t.job.runner.store.Writer(t.call, t.scope).PutBack(ctx, changed, row.Started)
}
