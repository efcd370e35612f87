package engine

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/usage"
)

const (
	// orphanPoll is how often a server looks for videos whose own process has died.
	orphanPoll = 3 * time.Second
	// orphanGrace is how long a listing waits for them, so that a finished one shows as done.
	orphanGrace = 3 * time.Second
	// orphanRest is how long a process that could not reach one leaves it to the others.
	orphanRest = time.Minute
)

// CollectOrphans makes the engine finish the videos of dead processes from now
// until it closes. It returns at once. While there are none, it only reads the ledger.
func (e *Engine) CollectOrphans() {
	e.background(func(ctx context.Context) {
		for pause(ctx, orphanPoll) == nil {
			if _, err := os.Stat(e.ledgerPath()); err != nil {
				continue
			}
			e.tidy(e.opts.Home)
			if ledger, err := e.Ledger(ctx); err == nil {
				e.adoptOrphans(ctx, ledger, 0)
			}
		}
	})
}

// restingOrphans lists the jobs that this process has lately left to others.
func (e *Engine) restingOrphans() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.leftJobs, func(_ string, left time.Time) bool { return time.Since(left) > orphanRest })
	return slices.Collect(maps.Keys(e.leftJobs))
}

// adoptOrphans takes over the videos of dead processes, and waits up to grace for them to end.
func (e *Engine) adoptOrphans(ctx context.Context, ledger *usage.Ledger, grace time.Duration) {
	orphans, _ := ledger.ClaimOrphans(ctx, e.restingOrphans()...) // the next look tries again
	var adopted []*job
	for _, orphan := range orphans {
		// Cancelling is up to collect, which asks the service.
		j := e.newJob(orphan.Tool, Caller{Client: orphan.Client}, func() {})
		j.id, j.ledger = orphan.ID, ledger
		adopted = append(adopted, j)
		e.background(j.follow)
		e.background(func(ctx context.Context) {
			result, err := perform(ctx, e, Caller{Client: j.client, job: j}, j.tool, func(ctx context.Context, c *call) (*RecordingResult, error) {
				return c.resumeVideo(ctx, ledger, orphan.Resume)
			})
			// Whatever stopped this process before it could ask, another may get further.
			if err != nil && AsError(err).Bill == nil && time.Since(orphan.Started) < videoKeptFor {
				j.leave()
			}
			j.finish(ctx, result, err)
		})
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for _, j := range adopted {
		select {
		case <-j.finished:
		case <-ctx.Done():
		}
	}
}

func (c *call) resumeVideo(ctx context.Context, ledger *usage.Ledger, resume json.RawMessage) (*RecordingResult, error) {
	var video remoteVideo
	if err := json.Unmarshal(resume, &video); err != nil {
		return nil, errorf(APIError, "the job's record is unreadable: %v", err)
	}
	if err := c.pickModel(ctx, TaskVideo, ModelOptions{Model: video.Model, Backend: string(video.Backend)}); err != nil {
		c.spending = nil // no new call was refused
		c.progress(awaitingCredential, video.Backend)
		return nil, err
	}
	h := &hold{call: c, ledger: ledger, id: video.Call, estimate: video.Estimate, out: true}
	c.track(h)
	return c.collect(ctx, video, h)
}

// leave makes finish hand the job on to another process instead of ending it.
func (j *job) leave() {
	j.engine.mu.Lock()
	j.engine.leftJobs[j.id] = time.Now()
	j.engine.mu.Unlock()

	j.mu.Lock()
	defer j.mu.Unlock()
	j.left = true
}

// cancelRequested reports whether someone has cancelled the job by its id. A
// caller that merely goes away has not.
func (j *job) cancelRequested(ctx context.Context) bool {
	j.mu.Lock()
	ledger := j.ledger
	j.mu.Unlock()
	if ledger == nil {
		return false
	}
	listed, err := ledger.Job(ctx, j.id)
	return err == nil && listed.CancelRequested
}
