package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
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
	return performPaid(ctx, e, by, videoTool, req, func(ctx context.Context, c *paidCall) (*output.RecordingResult, error) {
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

		return c.makeVideo(ctx, holds[0], request, remoteVideo{Path: file.Path, Overwrite: overwrite})
	})
}

// makeVideo orders a video, and stays until it is saved, whatever becomes of the caller.
func (c *paidCall) makeVideo(ctx context.Context, h *spend.Hold, request providers.VideoRequest, video remoteVideo) (_ *output.RecordingResult, err error) {
	video.Model, video.Backend, video.Account = c.model.ID, c.model.Backend, c.model.Account
	video.Started, video.Call, video.Estimate = c.engine.opts.Now(), h.ID(), h.Estimate()
	c.Progress("Generating with %s", c.model.ID)
	c.job.Publish(ctx, nil) // so that even a kill before the service answers leaves word of the order

	got := &answer{}
	defer got.discard()
	video.Operation, got.Reply, err = h.OrderVideo(ctx, request, func() providers.Sink { return got.freshSink(c.out) })
	uncancelled := context.WithoutCancel(ctx)
	switch {
	case err != nil:
		return nil, c.out.Salvage(uncancelled, got.spools, c.payer(h), err)
	case video.Operation == "":
		return c.settleVideo(uncancelled, video, h, got, false)
	}
	stored := video
	if c.Settings.NoUsageLog {
		stored.Path = ""
	}
	if resume, err := json.Marshal(stored); err != nil || !c.job.Publish(ctx, resume) {
		c.Warn("the ledger could not record this job, so no other process could have collected it")
	}
	return c.collect(uncancelled, video, h)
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
		if !c.model.Accepted && !req.DryRun && c.Settings.AskAbove == nil {
			err = call.Errorf(call.ConfirmationRequired, "video is premium, and %s has no known price; if the user agrees, repeat the call with confirm_paid: true (--confirm-paid in a shell)", id)
		}
	case !slices.Contains(facts.VideoSeconds, request.Seconds):
		err = call.Invalid("duration_seconds for %s must be one of %v, not %d", id, facts.VideoSeconds, request.Seconds)
	case facts.MaxSecondsToLastFrame > 0 && request.Seconds > facts.MaxSecondsToLastFrame && strings.Contains(req.Prompt, "<LAST_FRAME>"):
		err = call.Invalid("with <LAST_FRAME>, duration_seconds for %s must be at most %d, not %d", id, facts.MaxSecondsToLastFrame, request.Seconds)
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
