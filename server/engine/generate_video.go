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
)

// The defaults are on offer from every video model.
const (
	DefaultVideoSeconds = 8
	DefaultResolution   = "720p"
)

const (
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
	ModelOptions
}

// GenerateVideo saves a new video as an MP4 file. The call is a job from the
// moment the service accepts it, so another process collects it if this one dies.
func (e *Engine) GenerateVideo(ctx context.Context, by Caller, req GenerateVideoRequest) (*RecordingResult, error) {
	return performOnce(ctx, e, by, "generate_video", req.OutputPath, req, func(ctx context.Context, c *call) (*RecordingResult, error) {
		if strings.TrimSpace(req.Prompt) == "" {
			return nil, invalid("the prompt is empty")
		}
		file, overwrite, err := c.planRecording(req.OutputPath, "mp4", req.Overwrite)
		if err != nil {
			return nil, err
		}
		request, err := c.orderVideo(ctx, req)
		if err != nil {
			return nil, err
		}
		expected := c.model.expectedInput(providers.Request{Parts: []providers.Part{{Text: req.Prompt}}}, len(request.Images))
		expected.Output, expected.OutputVideo = videoTextTokens, int64(request.Seconds)*c.model.facts().VideoTokens[request.Resolution]
		price, _ := c.model.priceOf(c.model.Model)
		holds, err := c.holdWithFee(ctx, expected, int64(request.Seconds)*price.PerSecond[request.Resolution], 1)
		if err != nil || req.DryRun {
			return &RecordingResult{}, err
		}

		h := holds[0]
		video := remoteVideo{
			Model: c.model.ID, Backend: c.model.backend, Account: c.account(), Started: time.Now(),
			Call: h.id, Estimate: h.estimate, Path: file.Path, Overwrite: overwrite,
		}
		c.progress("Generating with %s", c.model.ID)
		err = h.send(ctx, slowTimeout, func(ctx context.Context) (err error) {
			video.Operation, err = c.model.provider.(providers.VideoMaker).StartVideo(ctx, request)
			return err
		})
		if err != nil {
			return nil, err
		}
		if resume, err := json.Marshal(video); err != nil || !c.job.publish(ctx, resume) {
			c.warn("the ledger could not record this job, so no other process could have collected it")
		}
		// Like any sent request, it outlives its caller until the time-out.
		staying, leave := context.WithCancel(context.WithoutCancel(ctx))
		defer leave()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(slowTimeout-time.Since(video.Started), leave) })()
		return c.collect(staying, video, h)
	})
}

// orderVideo picks the model, and checks the request against what that offers.
func (c *call) orderVideo(ctx context.Context, req GenerateVideoRequest) (request providers.VideoRequest, err error) {
	if err := c.pickModel(ctx, TaskVideo, req.ModelOptions, providers.CanGenerateVideo); err != nil {
		return request, err
	}
	request = providers.VideoRequest{
		Model: c.model.ID, Prompt: req.Prompt, Seconds: cmp.Or(req.DurationSeconds, DefaultVideoSeconds),
		AspectRatio: strings.ReplaceAll(req.AspectRatio, " ", ""), Resolution: cmp.Or(strings.ToLower(strings.TrimSpace(req.Resolution)), DefaultResolution),
	}
	switch facts, id := c.model.Model, c.model.ID; {
	case c.model.backend == providers.OpenRouter:
		err = invalid("backend openrouter cannot generate video; use backend gemini or vertex")
	case request.Seconds < 0:
		err = invalid("duration_seconds must be positive, not %d", request.Seconds)
	case facts == nil:
		if !c.model.accepted && !req.DryRun {
			err = errorf(ConfirmationRequired, "video is premium, and %s has no known price; if the user agrees, repeat the call with confirm_paid: true (--confirm-paid in a shell)", id)
		}
	case !slices.Contains(facts.VideoSeconds, request.Seconds):
		err = invalid("duration_seconds for %s must be one of %v, not %d", id, facts.VideoSeconds, request.Seconds)
	case len(req.InputImages) > facts.MaxReferenceImages:
		err = invalid("the number of input images for %s must be at most %d, not %d", id, facts.MaxReferenceImages, len(req.InputImages))
	case request.AspectRatio != "" && !slices.Contains(facts.AspectRatios, request.AspectRatio):
		_, err = oneOf("aspect_ratio for "+id, request.AspectRatio, facts.AspectRatios)
	default:
		_, err = oneOf("resolution for "+id, request.Resolution, slices.Sorted(maps.Keys(facts.VideoTokens)))
	}
	if err != nil {
		return request, err
	}
	request.Images, err = c.imageParts(ctx, req.InputImages, maxFrameEdge)
	return request, err
}
