package jobs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// GetRequest asks about one job.
type GetRequest struct {
	JobID string `json:"job_id"`
	// WaitSeconds defaults to the wait setting, which also caps it.
	WaitSeconds *float64 `json:"wait_seconds"`
	Cancel      bool     `json:"cancel"`
}

// AsksForList reports whether the request names no job, and so is for [Runner.List].
func (req GetRequest) AsksForList() bool { return req.JobID == "" && !req.Cancel }

// Summary says where a job stands.
type Summary struct {
	Status   string    `json:"status"`
	JobID    string    `json:"job_id"`
	Tool     string    `json:"tool,omitempty"`
	Client   string    `json:"client,omitempty"`
	Started  time.Time `json:"started_at,omitzero"`
	Progress string    `json:"progress,omitempty"`
	// WaitingFor is "approval" while only a person can let the job go on. Project and Estimate are set with it.
	WaitingFor string       `json:"waiting_for,omitempty"`
	Project    string       `json:"project,omitempty"`
	Estimate   *usage.Money `json:"estimate_usd,omitempty"`
	Message    string       `json:"message,omitempty"`
}

// List is the running jobs, and those that ended in the last day.
type List struct {
	Jobs []Summary `json:"jobs"`
}

// List returns the jobs of every process, newest first. With a project, it leaves out those of any other.
func (r *Runner) List(ctx context.Context, project *string) (*List, error) {
	ledger, err := r.ledger(ctx)
	if err != nil {
		return nil, err
	}
	r.adopt(ctx, ledger, orphanGrace)
	jobs, err := ledger.Jobs(ctx)
	if err != nil {
		return nil, call.LedgerError(err)
	}
	jobs = slices.DeleteFunc(jobs, func(j usage.Job) bool { return project != nil && j.Project != "" && j.Project != *project })
	list := &List{Jobs: make([]Summary, len(jobs))}
	for i, j := range jobs {
		list.Jobs[i] = Summary{Status: string(j.State), JobID: j.ID, Tool: j.Tool, Client: j.Client, Started: j.Started}
		if j.State == usage.JobRunning {
			list.Jobs[i].Progress = j.Progress
		}
		list.Jobs[i].noteApproval(j)
	}
	return list, nil
}

func (s *Summary) noteApproval(j usage.Job) {
	if j.AwaitsApproval() {
		s.WaitingFor, s.Project, s.Estimate, s.Message = "approval", j.Project, j.Estimate, j.Question()
	}
}

// Get waits a while for a job of any process, and returns the call's own outcome
// once there is one. Cancelling stops only what has not been sent.
//
// With deliver the outcome goes to someone who asked for the work, so the same request is no longer a retry.
func (r *Runner) Get(ctx context.Context, req GetRequest, deliver bool) (call.Outcome, error) {
	if req.JobID == "" && req.Cancel {
		return call.Outcome{}, call.Invalid("cancel needs a job_id")
	}
	settings, err := call.ReadSettings(r.config)
	if err != nil {
		return call.Outcome{}, err
	}
	if req.WaitSeconds != nil && *req.WaitSeconds < settings.Wait.Seconds() {
		settings.Wait = time.Duration(max(0, *req.WaitSeconds) * float64(time.Second))
	}
	ledger, err := r.ledger(ctx)
	if err != nil {
		return call.Outcome{}, err
	}
	row, err := r.awaitUntil(ctx, ledger, req, time.Now().Add(settings.Wait))
	switch {
	case errors.Is(err, usage.ErrNotFound):
		return call.Outcome{}, call.Invalid("there is no job %q; results are kept for 24 hours, and get_job without job_id lists them", req.JobID)
	case err != nil:
		return call.Outcome{}, call.LedgerError(err)
	case row.State == usage.JobRunning:
		return stillRunning(row), nil
	}
	outcome := r.endedOutcome(row)
	if deliver && row.Request != "" && row.Delivered.IsZero() && (len(row.Result) > 0 || !row.Unlogged) {
		outcome.Lost = r.deliver(context.WithoutCancel(ctx), row.ID, true)
	}
	if row.State == usage.JobFailed {
		row.State = usage.JobDone // the call's own result says how it went
	}
	outcome.JSON = call.MergeJSON(outcome.JSON, Summary{Status: string(row.State), JobID: row.ID})
	return outcome, nil
}

func (r *Runner) awaitUntil(ctx context.Context, ledger *usage.Ledger, req GetRequest, deadline time.Time) (usage.Job, error) {
	if req.Cancel {
		if err := ledger.CancelJob(ctx, req.JobID); err != nil {
			return usage.Job{}, err
		}
	}
	return r.await(ctx, ledger, req.JobID, func(row usage.Job) bool {
		if row.Transient {
			_ = ledger.KeepJob(ctx, row.ID) // the next look tries again
		}
		return time.Now().Before(deadline)
	})
}

// await returns a job once it has ended, or once keepWaiting, which sees it running, says no.
// Meanwhile it sees to the jobs whose process has died.
func (r *Runner) await(ctx context.Context, ledger *usage.Ledger, id string, keepWaiting func(usage.Job) bool) (usage.Job, error) {
	var adopted time.Time
	for {
		if time.Since(adopted) >= jobPoll {
			r.adopt(ctx, ledger, 0)
			adopted = time.Now()
		}
		row, err := r.look(ctx, ledger, id)
		if err != nil || row.State != usage.JobRunning || !keepWaiting(row) {
			return row, err
		}
		awaitChange(ctx, ledger)
	}
}

// look returns all that this process knows of a job.
func (r *Runner) look(ctx context.Context, ledger *usage.Ledger, id string) (usage.Job, error) {
	row, err := ledger.Job(ctx, id)
	return r.unlogged.complete(row), err
}

func (r *Runner) endedOutcome(row usage.Job) call.Outcome {
	if len(row.Result) > 0 {
		return call.Outcome{JSON: row.Result, Failed: row.State != usage.JobDone, Picture: extrasOf(row).Picture}
	}
	if row.State != usage.JobInterrupted {
		return call.OutcomeOf(nil, call.Invalid("the job has ended, and with no_usage_log only the process that ran it has its result"))
	}
	const died = "the process that ran this job ended before it did. "
	if kept := r.rescued(row.ID); len(kept) > 0 {
		return call.OutcomeOf(nil, call.Errorf(call.APIError, died+"What it had paid for and received is saved at %s; use that instead of repeating the call", strings.Join(kept, ", ")))
	}
	return call.OutcomeOf(nil, call.Errorf(call.APIError, died+"A request that it had sent counts at its estimate and is not sent again; repeat the call if you still need it"))
}

// rescued returns the paths of the whole results that a job's dead process had not saved.
func (r *Runner) rescued(id string) []string {
	r.store.Sweep()
	return r.files.RescuedFor(id)
}

// runningOutcome hands a job to its caller, as the ledger has it or else as it was last seen.
func (r *Runner) runningOutcome(ctx context.Context, seen usage.Job) call.Outcome {
	if ledger, err := r.ledger(ctx); err == nil {
		if row, err := ledger.Job(ctx, seen.ID); err == nil && row.AwaitsApproval() {
			seen = row
		}
	}
	return stillRunning(seen)
}

func stillRunning(row usage.Job) call.Outcome {
	status := Summary{
		Status: string(usage.JobRunning), JobID: row.ID, Progress: row.Progress,
		Message: "Still working; nothing is saved yet. Call get_job with this job_id for the result, instead of repeating the call.",
	}
	status.noteApproval(row)
	switch {
	case row.CancelRequested:
		status.Message = "Cancelling. A request that was already sent is paid for, so it is still finished and saved; call get_job for the outcome."
	case row.AwaitsApproval():
		status.Message = "Nothing is sent until the user approves spending " + row.Price() +
			". Ask them to answer in the gemdeck dashboard; that is not yours to do. Then call get_job with this job_id."
		outcome := call.OutcomeOf(status, nil)
		outcome.Awaiting = &row
		return outcome
	}
	return call.OutcomeOf(status, nil)
}

// awaitChange returns at this process's next commit, or when it is time to look for another's.
func awaitChange(ctx context.Context, ledger *usage.Ledger) {
	const least = 25 * time.Millisecond // a busy process commits all the time
	changed := ledger.Changes()
	if call.Sleep(ctx, least) != nil {
		return
	}
	select {
	case <-changed:
	case <-ctx.Done():
	case <-time.After(jobPoll - least):
	}
}
