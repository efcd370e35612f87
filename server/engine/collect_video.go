package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/media"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
	"github.com/gemdeck/gemdeck/usage"
)

const (
	// videoKeptFor is how long Google keeps a finished video, and so how long it is asked for.
	videoKeptFor = 48 * time.Hour
	// maxVideoNotFound is how often Google must say that it has no such video to be believed.
	maxVideoNotFound = 4
	// maxSameBadVideo is how often the same broken file must come to be taken for all that Google has.
	maxSameBadVideo = 8
)

// remoteVideo is all that any process needs to finish a video that the service
// has accepted. Its job stores it, so it holds no prompt and no credential.
type remoteVideo struct {
	Operation string
	Model     string
	Backend   providers.Backend
	Account   string
	Started   time.Time

	Call     usage.CallID
	Estimate *usage.Money

	// Path is empty in the ledger under no_usage_log.
	Path      string
	Overwrite bool
}

func (c *paidCall) age(video remoteVideo) time.Duration {
	return c.engine.opts.Now().Sub(video.Started)
}

const awaitingCredential = "Waiting for a gemdeck process with the %s credential that began this video"

// blamesCredential reports whether a failed poll may be this credential's fault, so that another could succeed.
func (c *paidCall) blamesCredential(video remoteVideo, failure error) bool {
	return failure != nil && (video.Account != c.model.Account || call.AsError(failure).Code == call.InvalidAPIKey)
}

// resumeVideo collects the video of a process that died, from the [remoteVideo] that its job published.
func (e *Engine) resumeVideo(ctx context.Context, by call.Caller, state json.RawMessage) (any, error) {
	return performPaid(ctx, e, by, videoTool, nil, func(ctx context.Context, c *paidCall) (*output.RecordingResult, error) {
		var video remoteVideo
		if err := json.Unmarshal(state, &video); err != nil {
			return nil, call.Errorf(call.APIError, "the job's record is unreadable: %v", err)
		}
		if video.Path == "" {
			video.Path = filepath.Join(c.Settings.OutputDir, c.ID+".mp4")
		}
		if err := c.pickModel(ctx, call.TaskVideo, models.ModelOptions{Model: video.Model, Backend: string(video.Backend)}); err != nil {
			c.tab = nil // no new call was refused
			c.Progress(awaitingCredential, video.Backend)
			return nil, err
		}
		h, err := c.tab.Resume(ctx, video.Call, video.Estimate)
		if err != nil {
			return nil, err
		}
		return c.collect(ctx, video, h)
	})
}

// collect waits for a video, settles its hold and saves it. Each step can be
// repeated, so a process may die at any point. When ctx ends, the job is left to another.
func (c *paidCall) collect(ctx context.Context, video remoteVideo, h *spend.Hold) (*output.RecordingResult, error) {
	uncancelled := context.WithoutCancel(ctx)
	got := &answer{}
	defer got.discard()
	cancelled, err := c.awaitVideo(ctx, video, got)
	if err != nil {
		if c.age(video) <= videoKeptFor && (ctx.Err() != nil || c.blamesCredential(video, err)) {
			c.job.Leave()
			why := "the video is not ready"
			if ctx.Err() == nil {
				c.Progress(awaitingCredential, video.Backend)
				why = "the credential no longer reaches the video, so sign in again"
			}
			err = call.Errorf(call.APIError, "%s; `gemdeck jobs wait %s` or any gemdeck server will collect it", why, c.job.ID)
		}
		return nil, h.GiveUp(uncancelled, err)
	}
	return c.settleVideo(uncancelled, video, h, got, cancelled)
}

// settleVideo ends the hold by the service's last word on a video, and saves what came.
func (c *paidCall) settleVideo(ctx context.Context, video remoteVideo, h *spend.Hold, got *answer, cancelled bool) (*output.RecordingResult, error) {
	if price, _ := c.model.Price(); len(price.PerSecond) > 0 && len(got.Media) > 0 {
		got.ReportedCost = (*int64)(video.Estimate) // the seconds that were asked for
	}
	code := spend.MissingOutputCode(providers.Video, got.Reply)
	if code != "" && cancelled {
		h.Settle(ctx, got.Reply, call.Cancelled)
		return nil, call.Errorf(call.Cancelled, "the video was cancelled")
	}
	if h.Settle(ctx, got.Reply, code); code != "" {
		return nil, refusal(code, "video", got.Reply)
	}
	if video.Backend.Descriptor().StoresVideos {
		c.Warn("Google stores this request and its video, as it does all that runs in the background")
	}
	return c.deliverVideo(ctx, got, video, c.payer(h))
}

// awaitVideo polls until the operation ends and its video has come whole, through any failure of the polling
// itself. It reports whether the service agreed to cancel.
func (c *paidCall) awaitVideo(ctx context.Context, video remoteVideo, got *answer) (cancelled bool, err error) {
	poller := c.tab.VideoPoller()
	asked, denials, badFiles := false, 0, map[string]int{}
	for {
		polling, stop := context.WithTimeout(ctx, call.SlowTimeout)
		if !asked && c.job.CancelRequested(ctx) {
			asked, cancelled = true, poller.CancelVideo(polling, video.Model, video.Operation) == nil
		}
		var done bool
		got.Reply, done, err = poller.PollVideo(polling, video.Model, video.Operation, got.freshSink(c.out))
		stop()
		if done && err != nil { // what was only just made may not be found at first
			denials++
			done = denials == maxVideoNotFound
		} else if done && len(got.Media) > 0 && media.CheckWhole(got.last().Data()) != nil {
			digest, _ := files.Digest(got.last().Data()) // unreadable ones count as the same
			if badFiles[digest]++; badFiles[digest] < maxSameBadVideo {
				done, err = false, errors.New("the video did not come whole")
			}
		}
		switch {
		case done, c.blamesCredential(video, err):
			return cancelled, err
		case c.age(video) > videoKeptFor:
			return cancelled, errors.Join(errors.New("the video never became ready"), err)
		case err != nil:
			c.Progress("Cannot ask after the video (%s); still trying", call.AsError(err).Code)
		default:
			c.Progress("Generating with %s", video.Model)
		}
		if err := call.Sleep(ctx, call.PollDelay(c.age(video))); err != nil {
			return cancelled, err
		}
	}
}

func (c *paidCall) deliverVideo(ctx context.Context, got *answer, video remoteVideo, paidBy *output.Payer) (*output.RecordingResult, error) {
	file, last := output.File{Path: video.Path, Format: "mp4"}, len(got.Media)-1
	for _, extra := range got.Media[:last] {
		c.Warn("%v", c.out.Rescue(ctx, got.spools[extra.Slot], file, paidBy, errors.New("the model returned more than one video")))
	}
	content := got.last()
	err := media.CheckWhole(content.Data())
	if kind := media.Examine(content.Data()).MIME; !strings.HasSuffix(kind, "/mp4") {
		err = fmt.Errorf("it came as %s, not as MP4", kind)
	}
	if err != nil {
		return nil, c.out.RescueParts(ctx, []*files.Spool{content}, paidBy, call.Errorf(call.APIError, "the model's video is unusable: %v", err))
	}
	if hasSameContent(file.Path, content) { // a process died between saving it and ending the job
		c.in.Scope.Trail.Saved(file.Path, files.DigestAt(file.Path))
		return output.DescribeRecording(content, file), nil
	}
	return c.out.SaveRecording(ctx, content, file, video.Overwrite, paidBy)
}

func hasSameContent(path string, content *files.Spool) bool {
	saved, err := files.OpenFile(path)
	if err != nil {
		return false
	}
	defer saved.Close()
	old, oldErr := files.Digest(saved.Data)
	fresh, freshErr := files.Digest(content.Data())
	return oldErr == nil && freshErr == nil && old == fresh
}
