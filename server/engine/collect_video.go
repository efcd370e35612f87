package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

const (
	// videoKeptFor is how long Google keeps a finished video, and so how long it is asked for.
	videoKeptFor = 48 * time.Hour
	// videoDenials is how often Google must say that it has no such video to be believed.
	videoDenials = 4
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

	Path      string
	Overwrite bool
}

func (v remoteVideo) expired() bool { return time.Since(v.Started) > videoKeptFor }

const awaitingCredential = "Waiting for a gemdeck process with the %s credential that began this video"

// lockedOutOf reports whether a failed poll may be this credential's fault, so that another could succeed.
func (c *call) lockedOutOf(video remoteVideo, failure error) bool {
	return failure != nil && (video.Account != c.account() || AsError(failure).Code == InvalidAPIKey)
}

// collect waits for a video, settles its hold and saves it. Each step can be
// repeated, so a process may die at any point. When ctx ends, the job is left to another.
func (c *call) collect(ctx context.Context, video remoteVideo, h *hold) (*RecordingResult, error) {
	lasting := context.WithoutCancel(ctx)
	got := &answer{}
	defer got.discard()
	cancelled, err := c.awaitVideo(ctx, video, got)
	if err != nil {
		if !video.expired() && (ctx.Err() != nil || c.lockedOutOf(video, err)) {
			c.job.leave()
			why := "the video is not ready"
			if ctx.Err() == nil {
				c.progress(awaitingCredential, video.Backend)
				why = "the credential no longer reaches the video, so sign in again"
			}
			err = errorf(APIError, "%s; `gemdeck jobs wait %s` or any gemdeck server will collect it", why, c.job.id)
		}
		return nil, h.giveUp(lasting, err)
	}

	if price, _ := c.model.priceOf(c.model.Model); len(price.PerSecond) > 0 && len(got.Media) > 0 {
		got.ReportedCost = (*int64)(video.Estimate) // the seconds that were asked for
	}
	code := shortfall(providers.Video, got.Reply)
	if code != "" && cancelled {
		h.settle(lasting, got.Reply, Cancelled)
		return nil, errorf(Cancelled, "the video was cancelled")
	}
	if h.settle(lasting, got.Reply, code); code != "" {
		return nil, refusal(code, "video", got.Reply)
	}
	if video.Backend == providers.Gemini {
		c.warn("Google stores this request and its video, as it does all that runs in the background")
	}
	return c.deliverVideo(lasting, got, video, h)
}

// awaitVideo polls until the operation ends, through any failure of the polling
// itself. It reports whether the service agreed to cancel.
func (c *call) awaitVideo(ctx context.Context, video remoteVideo, got *answer) (cancelled bool, err error) {
	maker := c.model.provider.(providers.VideoMaker)
	asked, denials := false, 0
	for {
		polling, stop := context.WithTimeout(ctx, slowTimeout)
		if !asked && c.job.cancelRequested(ctx) {
			asked, cancelled = true, maker.CancelVideo(polling, video.Model, video.Operation) == nil
		}
		var done bool
		got.Reply, done, err = maker.PollVideo(polling, video.Model, video.Operation, got.freshSink(c.engine.store))
		stop()
		if done && err != nil { // what was only just made may not be found at first
			denials++
			done = denials == videoDenials
		}
		switch {
		case done, c.lockedOutOf(video, err):
			return cancelled, err
		case video.expired():
			return cancelled, errors.Join(errors.New("the video never became ready"), err)
		case err != nil:
			c.progress("Cannot ask after the video (%s); still trying", AsError(err).Code)
		default:
			c.progress("Generating with %s", video.Model)
		}
		if err := pause(ctx, pollDelay(video.Started)); err != nil {
			return cancelled, err
		}
	}
}

func (c *call) deliverVideo(ctx context.Context, got *answer, video remoteVideo, paidBy *hold) (*RecordingResult, error) {
	file, last := File{Path: video.Path, Format: "mp4"}, len(got.Media)-1
	for _, extra := range got.Media[:last] {
		c.warn("%v", c.rescue(ctx, got.spools[extra.Slot], file, paidBy, errors.New("the model returned more than one video")))
	}
	content := got.spools[got.Media[last].Slot]
	if kind := files.Examine(content.Data()).MIME; !strings.HasSuffix(kind, "/mp4") {
		file.Path += ".bin"
		return nil, c.rescue(ctx, content, file, paidBy, fmt.Errorf("the model's video came as %s, not as MP4", kind))
	}
	if holdsSame(file.Path, content) { // a process died between saving it and ending the job
		return describeRecording(content, file), nil
	}
	return c.saveRecording(ctx, content, file, video.Overwrite, paidBy)
}

func holdsSame(path string, content *files.Spool) bool {
	saved, err := files.OpenFile(path)
	if err != nil {
		return false
	}
	defer saved.Close()
	old, oldErr := files.Digest(saved.Data)
	fresh, freshErr := files.Digest(content.Data())
	return oldErr == nil && freshErr == nil && old == fresh
}
