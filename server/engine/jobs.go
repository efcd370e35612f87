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
func (e *Engine) ListJobs(ctx context.Context) (*jobs.List, error) { return e.jobs.List(ctx) }

// GetJob waits a while for a job of any process, or cancels it. See [jobs.Runner.Get].
func (e *Engine) GetJob(ctx context.Context, req jobs.GetRequest) (call.Outcome, error) {
	return e.jobs.Get(ctx, req)
}

// CollectOrphans makes the engine finish the videos and batches of dead processes from now
// until it closes. It returns at once. While there are none, it only reads the ledger.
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
