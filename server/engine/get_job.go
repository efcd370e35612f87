package engine

import (
	"context"
	"errors"
	"time"

	"github.com/gemdeck/gemdeck/usage"
)

// GetJobRequest asks after one job, or lists them all when JobID is empty.
type GetJobRequest struct {
	JobID string `json:"job_id"`
	// WaitSeconds defaults to the wait setting, which also caps it.
	WaitSeconds *float64 `json:"wait_seconds"`
	Cancel      bool     `json:"cancel"`
}

// JobStatus says where a job stands.
type JobStatus struct {
	Status   string    `json:"status"`
	JobID    string    `json:"job_id"`
	Tool     string    `json:"tool,omitempty"`
	Client   string    `json:"client,omitempty"`
	Started  time.Time `json:"started_at,omitzero"`
	Progress string    `json:"progress,omitempty"`
	Message  string    `json:"message,omitempty"`
}

// JobList is the running jobs, and those that ended in the last day.
type JobList struct {
	Jobs []JobStatus `json:"jobs"`
}

// ListJobs returns the jobs of every process, newest first.
func (e *Engine) ListJobs(ctx context.Context) (*JobList, error) {
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	e.adoptOrphans(ctx, ledger, orphanGrace)
	jobs, err := ledger.Jobs(ctx)
	if err != nil {
		return nil, ledgerError(err)
	}
	list := &JobList{Jobs: make([]JobStatus, len(jobs))}
	for i, j := range jobs {
		list.Jobs[i] = JobStatus{Status: string(j.State), JobID: j.ID, Tool: j.Tool, Client: j.Client, Started: j.Started}
		if j.State == usage.JobRunning {
			list.Jobs[i].Progress = j.Progress
		}
	}
	return list, nil
}

// GetJob waits a while for a job of any process, and returns the call's own
// outcome once there is one. Cancelling stops only what has not been sent.
func (e *Engine) GetJob(ctx context.Context, req GetJobRequest) (Outcome, error) {
	switch {
	case req.JobID == "" && req.Cancel:
		return Outcome{}, invalid("cancel needs a job_id")
	case req.JobID == "":
		list, err := e.ListJobs(ctx)
		return OutcomeOf(list, err), err
	}
	settings, err := e.settings()
	if err != nil {
		return Outcome{}, err
	}
	if req.WaitSeconds != nil && *req.WaitSeconds < settings.Wait.Seconds() {
		settings.Wait = time.Duration(max(0, *req.WaitSeconds) * float64(time.Second))
	}
	j, err := e.awaitJob(ctx, req.JobID, req.Cancel, time.Now().Add(settings.Wait))
	switch {
	case errors.Is(err, usage.ErrNotFound):
		return Outcome{}, invalid("there is no job %q; results are kept for 24 hours, and get_job without job_id lists them", req.JobID)
	case err != nil:
		return Outcome{}, err
	}
	return jobOutcome(j), nil
}

func (e *Engine) awaitJob(ctx context.Context, id string, cancel bool, deadline time.Time) (j usage.Job, err error) {
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return j, err
	}
	if cancel {
		err = ledger.CancelJob(ctx, id)
	}
	for err == nil {
		e.adoptOrphans(ctx, ledger, 0)
		if j, err = ledger.Job(ctx, id); err != nil {
			break
		}
		if j.State != usage.JobRunning || !time.Now().Before(deadline) {
			return j, nil
		}
		err = pause(ctx, min(jobPoll, time.Until(deadline)))
	}
	if errors.Is(err, usage.ErrNotFound) {
		return j, err
	}
	return j, ledgerError(err)
}

func jobOutcome(j usage.Job) Outcome {
	if j.State == usage.JobRunning {
		status := stillRunning(j.ID, j.Progress)
		if j.CancelRequested {
			status.Message = "Cancelling. A request that was already sent is paid for, so it is still finished and saved; call get_job for the outcome."
		}
		return OutcomeOf(status, nil)
	}
	outcome := Outcome{JSON: j.Result, Failed: j.State != usage.JobDone}
	if len(j.Result) == 0 {
		outcome = OutcomeOf(nil, errorf(APIError, "the process that ran this job ended before it did. "+
			"A request that it had sent counts at its estimate and is not sent again; repeat the call if you still need it"))
	}
	if j.State == usage.JobFailed {
		j.State = usage.JobDone // the call's own result says how it went
	}
	outcome.JSON = merge(outcome.JSON, JobStatus{Status: string(j.State), JobID: j.ID})
	return outcome
}

func stillRunning(id, progress string) JobStatus {
	return JobStatus{
		Status: string(usage.JobRunning), JobID: id, Progress: progress,
		Message: "Still working; nothing is saved yet. Call get_job with this job_id for the result. Do not repeat the call: that would pay twice.",
	}
}
