package engine

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/output"
)

// orphanPoll is how often a server looks for videos whose own process has died.
const orphanPoll = 3 * time.Second

// Run does the operation, and hands it off as a job if it outlasts the wait setting.
func (e *Engine) Run(ctx context.Context, by call.Caller, op jobs.Operation) call.Outcome {
	return e.jobs.Run(ctx, by, op)
}

// ListJobs returns the jobs of every process, newest first.
func (e *Engine) ListJobs(ctx context.Context) (*jobs.List, error) { return e.jobs.List(ctx, nil) }

// GetJob waits a while for a job of any process, or cancels it, for someone who only looks on. See [jobs.Runner.Get].
func (e *Engine) GetJob(ctx context.Context, req jobs.GetRequest) (call.Outcome, error) {
	return e.jobs.Get(ctx, req, false)
}

// CollectJob is [Engine.GetJob] for someone who wants the result. Once they have it, the same request makes a new one.
func (e *Engine) CollectJob(ctx context.Context, req jobs.GetRequest) (call.Outcome, error) {
	return e.jobs.Get(ctx, req, true)
}

// FollowJob is [Engine.CollectJob] for an agent. Without an id it lists jobs, but none of another
// project, since an id is all that it takes to read or cancel one.
func (e *Engine) FollowJob(ctx context.Context, by call.Caller, req jobs.GetRequest) (call.Outcome, error) {
	if !req.AsksForList() {
		return e.CollectJob(ctx, req)
	}
	settings, err := e.settings()
	if err != nil {
		return call.Outcome{}, err
	}
	list, err := e.jobs.List(ctx, new(e.projectOf(settings, by.Root)))
	return call.OutcomeOf(list, err), err
}

// Cancel stops what a running call of any process has not yet sent. id is its job's, which is also its charges' group.
func (e *Engine) Cancel(ctx context.Context, id string) error { return e.jobs.Cancel(ctx, id) }

// Decide approves or denies a waiting job. Only a person's own answer may lead here.
func (e *Engine) Decide(ctx context.Context, id string, approve bool) error {
	return e.jobs.Decide(ctx, id, approve)
}

// AwaitDecision returns once a job no longer waits for approval, or ctx has ended.
func (e *Engine) AwaitDecision(ctx context.Context, id string) { e.jobs.AwaitDecision(ctx, id) }

// CollectOrphans makes the engine rescue the results and finish the videos and batches of dead processes from
// now until it closes. It returns at once. While there are none, it only reads.
func (e *Engine) CollectOrphans() {
	e.life.Go(func(ctx context.Context) {
		for call.Sleep(ctx, orphanPoll) == nil {
			if _, err := os.Stat(e.ledgerPath()); err == nil {
				e.store.Tidy(e.opts.Home)
				e.jobs.AdoptOrphans(ctx)
			}
		}
	})
}

// JobResult has the fields of any tool's result that a person wants, for
// interfaces that show a job instead of passing its outcome on.
type JobResult struct {
	jobs.Summary
	Error *call.Error `json:"error"`
	output.ImageResult
	File     *output.File `json:"file"`
	TextPath string       `json:"text_path"`
}

// JobResultOf reads an outcome of [Engine.GetJob].
func JobResultOf(o call.Outcome) (result JobResult, err error) {
	err = json.Unmarshal(o.JSON, &result)
	return result, err
}

// Files lists all that the job saved.
func (r JobResult) Files() []output.File {
	switch {
	case r.File != nil:
		return []output.File{*r.File}
	case r.TextPath != "":
		return []output.File{{Path: r.TextPath, Format: "txt"}}
	}
	return r.Images
}
