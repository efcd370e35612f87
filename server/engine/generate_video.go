package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

// The defaults are on offer from every video model.
const (
	DefaultVideoSeconds = 8
	DefaultResolution   = "720p"
)

const (
	videoTool    = "generate_video"
	maxFrameEdge = 3840
	// videoTextTokens is held for the words and thinking that come with a video.
	videoTextTokens = 2000
)

// GenerateVideoRequest asks for a short video with sound.
type GenerateVideoRequest struct {
	Prompt          string   `json:"prompt"`
	InputImages     []string `json:"input_images"`
	DurationSeconds int      `json:"duration_seconds"`
	AspectRatio     string   `json:"aspect_ratio"`
	Resolution      string   `json:"resolution"`
	OutputPath      string   `json:"output_path"`
	Overwrite       *bool    `json:"overwrite"`
	models.ModelOptions
}

// GenerateVideo saves a new video as an MP4 file. The call is a job from the
// moment the service accepts it, so another process collects it if this one dies.
func (e *Engine) GenerateVideo(ctx context.Context, by call.Caller, req GenerateVideoRequest) (*output.RecordingResult, error) {
	return performOnce(ctx, e, by, videoTool, req.OutputPath, req, func(ctx context.Context, c *paidCall) (*output.RecordingResult, error) {
		if strings.TrimSpace(req.Prompt) == "" {
			return nil, call.Invalid("the prompt is empty")
		}
		file, overwrite, err := c.out.PlanRecording(req.OutputPath, "mp4", req.Overwrite)
		if err != nil {
			return nil, err
		}
		request, err := c.orderVideo(ctx, req)
		if err != nil {
			return nil, err
		}
		expected := c.model.ExpectedInput(providers.Request{Parts: []providers.Part{{Text: req.Prompt}}}, len(request.Images))
		expected.Output, expected.OutputVideo = videoTextTokens, int64(request.Seconds)*c.model.Facts().VideoTokens[request.Resolution]
		price, _ := c.model.Price()
		holds, err := c.tab.HoldWithFee(ctx, expected, int64(request.Seconds)*price.PerSecond[request.Resolution], 1)
		if err != nil || req.DryRun {
			return &output.RecordingResult{}, err
		}

		h := holds[0]
		video := remoteVideo{
			Model: c.model.ID, Backend: c.model.Backend, Account: c.model.Account, Started: e.opts.Now(),
			Call: h.ID(), Estimate: h.Estimate(), Path: file.Path, Overwrite: overwrite,
		}
		c.Progress("Generating with %s", c.model.ID)
		if video.Operation, err = h.StartVideo(ctx, request); err != nil {
			return nil, err
		}
		if resume, err := json.Marshal(video); err != nil || !c.job.Publish(ctx, resume) {
			c.Warn("the ledger could not record this job, so no other process could have collected it")
		}
		// Like any sent request, it outlives its caller until the time-out.
		detached, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(call.SlowTimeout-c.age(video), stop) })()
		return c.collect(detached, video, h)
	})
}

// orderVideo picks the model, and checks the request against what that offers.
func (c *paidCall) orderVideo(ctx context.Context, req GenerateVideoRequest) (request providers.VideoRequest, err error) {
	if err := c.pickModel(ctx, call.TaskVideo, req.ModelOptions, providers.CanGenerateVideo); err != nil {
		return request, err
	}
	request = providers.VideoRequest{
		Model: c.model.ID, Prompt: req.Prompt, Seconds: cmp.Or(req.DurationSeconds, DefaultVideoSeconds),
		AspectRatio: providers.PlainRatio(req.AspectRatio), Resolution: cmp.Or(strings.ToLower(strings.TrimSpace(req.Resolution)), DefaultResolution),
	}
	switch facts, id := c.model.Model, c.model.ID; {
	case c.model.Backend.Descriptor().VideoModel == "":
		err = call.Invalid("backend %s cannot generate video; use backend %s", c.model.Backend,
			providers.BackendChoices(func(d providers.Descriptor) bool { return d.VideoModel != "" }))
	case request.Seconds < 0:
		err = call.Invalid("duration_seconds must be positive, not %d", request.Seconds)
	case facts == nil:
		if !c.model.Accepted && !req.DryRun {
			err = call.Errorf(call.ConfirmationRequired, "video is premium, and %s has no known price; if the user agrees, repeat the call with confirm_paid: true (--confirm-paid in a shell)", id)
		}
	case !slices.Contains(facts.VideoSeconds, request.Seconds):
		err = call.Invalid("duration_seconds for %s must be one of %v, not %d", id, facts.VideoSeconds, request.Seconds)
	case len(req.InputImages) > facts.MaxReferenceImages:
		err = call.Invalid("the number of input images for %s must be at most %d, not %d", id, facts.MaxReferenceImages, len(req.InputImages))
	case request.AspectRatio != "" && !slices.Contains(facts.AspectRatios, request.AspectRatio):
		_, err = call.OneOf("aspect_ratio for "+id, request.AspectRatio, facts.AspectRatios)
	default:
		_, err = call.OneOf("resolution for "+id, request.Resolution, slices.Sorted(maps.Keys(facts.VideoTokens)))
	}
	if err != nil {
		return request, err
	}
	request.Images, err = c.in.ImageParts(ctx, req.InputImages, maxFrameEdge, c.model.Backend)
	return request, err
}
