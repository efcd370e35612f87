package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// GetRequest asks about one job, or lists them all when JobID is empty.
type GetRequest struct {
	JobID string `json:"job_id"`
	// WaitSeconds defaults to the wait setting, which also caps it.
	WaitSeconds *float64 `json:"wait_seconds"`
	Cancel      bool     `json:"cancel"`
}

// Summary says where a job stands.
type Summary struct {
	Status   string    `json:"status"`
	JobID    string    `json:"job_id"`
	Tool     string    `json:"tool,omitempty"`
	Client   string    `json:"client,omitempty"`
	Started  time.Time `json:"started_at,omitzero"`
	Progress string    `json:"progress,omitempty"`
	Message  string    `json:"message,omitempty"`
}

// List is the running jobs, and those that ended in the last day.
type List struct {
	Jobs []Summary `json:"jobs"`
}

// List returns the jobs of every process, newest first.
func (r *Runner) List(ctx context.Context) (*List, error) {
	ledger, err := r.ledger(ctx)
	if err != nil {
		return nil, err
	}
	r.adopt(ctx, ledger, orphanGrace)
	jobs, err := ledger.Jobs(ctx)
	if err != nil {
		return nil, call.LedgerError(err)
	}
	list := &List{Jobs: make([]Summary, len(jobs))}
	for i, j := range jobs {
		list.Jobs[i] = Summary{Status: string(j.State), JobID: j.ID, Tool: j.Tool, Client: j.Client, Started: j.Started}
		if j.State == usage.JobRunning {
			list.Jobs[i].Progress = j.Progress
		}
	}
	return list, nil
}

// Get waits a while for a job of any process, and returns the call's own
// outcome once there is one. Cancelling stops only what has not been sent.
func (r *Runner) Get(ctx context.Context, req GetRequest) (call.Outcome, error) {
	switch {
	case req.JobID == "" && req.Cancel:
		return call.Outcome{}, call.Invalid("cancel needs a job_id")
	case req.JobID == "":
		list, err := r.List(ctx)
		return call.OutcomeOf(list, err), err
	}
	settings, err := call.ReadSettings(r.config)
	if err != nil {
		return call.Outcome{}, err
	}
	if req.WaitSeconds != nil && *req.WaitSeconds < settings.Wait.Seconds() {
		settings.Wait = time.Duration(max(0, *req.WaitSeconds) * float64(time.Second))
	}
	j, err := r.awaitJob(ctx, req.JobID, req.Cancel, time.Now().Add(settings.Wait))
	switch {
	case errors.Is(err, usage.ErrNotFound):
		return call.Outcome{}, call.Invalid("there is no job %q; results are kept for 24 hours, and get_job without job_id lists them", req.JobID)
	case err != nil:
		return call.Outcome{}, err
	}
	return jobOutcome(j), nil
}

func (r *Runner) awaitJob(ctx context.Context, id string, cancel bool, deadline time.Time) (j usage.Job, err error) {
	ledger, err := r.ledger(ctx)
	if err != nil {
		return j, err
	}
	if cancel {
		err = ledger.CancelJob(ctx, id)
	}
	for err == nil {
		r.adopt(ctx, ledger, 0)
		if j, err = ledger.Job(ctx, id); err != nil {
			break
		}
		if j.State != usage.JobRunning || !time.Now().Before(deadline) {
			return j, nil
		}
		err = call.Sleep(ctx, min(jobPoll, time.Until(deadline)))
	}
	if errors.Is(err, usage.ErrNotFound) {
		return j, err
	}
	return j, call.LedgerError(err)
}

func jobOutcome(j usage.Job) call.Outcome {
	if j.State == usage.JobRunning {
		status := stillRunning(j.ID, j.Progress)
		if j.CancelRequested {
			status.Message = "Cancelling. A request that was already sent is paid for, so it is still finished and saved; call get_job for the outcome."
		}
		return call.OutcomeOf(status, nil)
	}
	outcome := call.Outcome{JSON: j.Result, Failed: j.State != usage.JobDone}
	if len(j.Result) == 0 {
		outcome = call.OutcomeOf(nil, call.Errorf(call.APIError, "the process that ran this job ended before it did. "+
			"A request that it had sent counts at its estimate and is not sent again; repeat the call if you still need it"))
	}
	if j.State == usage.JobFailed {
		j.State = usage.JobDone // the call's own result says how it went
	}
	outcome.JSON = call.MergeJSON(outcome.JSON, Summary{Status: string(j.State), JobID: j.ID})
	return outcome
}

func stillRunning(id, progress string) Summary {
	return Summary{
		Status: string(usage.JobRunning), JobID: id, Progress: progress,
		Message: "Still working; nothing is saved yet. Call get_job with this job_id for the result. Do not repeat the call: that would pay twice.",
	}
}
