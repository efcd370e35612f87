package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
)

const (
	// MaxVariations is the largest count of one call.
	MaxVariations = 10

	// imageTextTokens is held for the words and thinking that come with a picture.
	imageTextTokens = 2000
	// maxReferenceEdge is as large as a model's own pictures; more would only be slower to send.
	maxReferenceEdge = 4096

	restyleOne  = "Create a new image in the style of this one."
	restyleMany = "Redraw the first image in the style of the other images. Keep its subject and composition."
)

// GenerateImageRequest generates from a prompt, or edits and composes InputImages.
type GenerateImageRequest struct {
	Prompt      string   `json:"prompt"`
	InputImages []string `json:"input_images"`
	OutputDir   string   `json:"output_dir"`
	// Count is the number of variations, requested in parallel. 0 means 1.
	Count     int  `json:"count"`
	Grounding bool `json:"grounding"`
	// Transparent gives real alpha, on any model.
	Transparent bool `json:"transparent"`
	// Mask is white where the first of InputImages may change.
	Mask string `json:"mask"`
	Shape
	output.Options
	models.ModelOptions
}

// GenerateImage asks a model for pictures, and saves them in the format and size asked for.
func (e *Engine) GenerateImage(ctx context.Context, by call.Caller, req GenerateImageRequest) (*output.ImageResult, error) {
	return performOnce(ctx, e, by, "generate_image", req.OutputPath, req, func(ctx context.Context, c *paidCall) (*output.ImageResult, error) {
		order, err := c.orderImage(ctx, req)
		if err != nil {
			return nil, err
		}
		if req.Mask != "" {
			both, err := c.in.OpenImages(ctx, req.InputImages[0], req.Mask)
			if err != nil {
				return nil, err
			}
			defer both.Close()
			order.mask, req.InputImages = &maskedEdit{both[0], both[1]}, req.InputImages[1:]
		}
		if err := c.completeOrder(ctx, order, req); err != nil {
			return nil, err
		}
		holds, err := c.tab.Hold(ctx, order.expected, order.to.Count)
		if err != nil || req.DryRun {
			return &output.ImageResult{Images: []output.File{}}, err
		}
		result, err := c.generateAll(ctx, order, holds)
		if err == nil {
			c.out.Attach(ctx, result, req.Options)
		}
		return result, err
	})
}

// imageOrder is a checked request: what to send, and what to make of each reply.
type imageOrder struct {
	request  providers.Request
	expected providers.Usage
	shape    Shape
	to       output.PictureDestination
	// key is set for a transparent picture, and mask for a masked edit.
	key  *keyColor
	mask *maskedEdit
}

// orderImage checks the arguments and the destination, and picks the model.
func (c *paidCall) orderImage(ctx context.Context, req GenerateImageRequest) (*imageOrder, error) {
	if strings.TrimSpace(req.Prompt) == "" && len(req.InputImages) == 0 {
		return nil, call.Invalid("give a prompt, input_images, or both")
	}
	if req.Count < 0 || req.Count > MaxVariations {
		return nil, call.Invalid("count must be from 1 to %d, not %d", MaxVariations, req.Count)
	}
	if err := cmp.Or(req.check(), req.checkMask()); err != nil {
		return nil, err
	}
	to, err := c.out.PlanPictures(req.Options, req.OutputDir, imaging.PNG, max(1, req.Count))
	if err != nil {
		return nil, err
	}
	order := &imageOrder{to: to}
	if req.Transparent {
		if err := order.to.KeepAlpha(); err != nil {
			return nil, err
		}
		order.key = new(keyColorFor(req.Prompt))
	}
	if req.Mask != "" {
		if order.to.Format = cmp.Or(to.Format, imaging.PNG); !order.to.Format.Lossless() {
			c.Warn("%s alters every pixel a little; save as .png to keep those outside the mask identical", to.Ext)
		}
	}

	needs := []providers.Capability{providers.CanGenerateImage}
	if req.Grounding {
		needs = append(needs, providers.CanGround)
	}
	if err := c.pickModel(ctx, call.TaskImage, req.ModelOptions, needs...); err != nil {
		return nil, err
	}
	if most := cmp.Or(c.model.Facts().MaxReferenceImages, 14); len(req.InputImages)+min(len(req.Mask), 1) > most {
		return nil, call.Invalid("%s takes at most %d input images, a mask included; leave some out", c.model.ID, most)
	}
	if order.shape, err = req.forModel(c.model); err != nil {
		return nil, err
	}
	return order, to.CheckSize(order.shape.expectedSize())
}

func (r GenerateImageRequest) prompt() string {
	switch {
	case strings.TrimSpace(r.Prompt) != "":
		return r.Prompt
	case len(r.InputImages) == 1:
		return restyleOne
	}
	return restyleMany
}

// completeOrder loads the inputs, and writes the request and its estimate.
func (c *paidCall) completeOrder(ctx context.Context, order *imageOrder, req GenerateImageRequest) error {
	facts, prompt := c.model.Facts(), req.prompt()
	parts, err := c.in.ImageParts(ctx, req.InputImages, maxReferenceEdge, c.model.Backend)
	if err != nil {
		return err
	}
	if mask := order.mask; mask != nil {
		if err := order.to.CheckSize(mask.base.Size()); err != nil {
			return err
		}
		first, err := c.maskParts(ctx, mask, facts.Can(providers.CanMask))
		if err != nil {
			return err
		}
		if parts = append(first, parts...); !facts.Can(providers.CanMask) {
			prompt += maskInstruction
		}
		// The edit should be as sharp as the pixels around it.
		_, sufficient := facts.FitImage(min(mask.base.Width, maxReferenceEdge), min(mask.base.Height, maxReferenceEdge))
		order.shape.ImageSize = cmp.Or(order.shape.ImageSize, sufficient)
	}
	nativeAlpha := req.Transparent && facts.Can(providers.CanTransparent)
	if req.Transparent && !nativeAlpha {
		prompt += order.key.instruction()
	}
	imageTokens := cmp.Or(facts.ImageTokens[cmp.Or(order.shape.ImageSize, models.UsualImageSize)], models.UsualImageTokens)
	// The cap leaves room to think, since a reply cut short is billed and has no picture.
	limit := int(imageTokens) + models.DefaultOutputTokens
	order.request = providers.Request{
		Parts: append(parts, providers.Part{Text: prompt}), Output: providers.Image, Grounding: req.Grounding,
		AspectRatio: order.shape.AspectRatio, ImageSize: order.shape.ImageSize, Transparent: nativeAlpha,
		MaxOutputTokens: min(limit, cmp.Or(facts.MaxOutputTokens, limit)),
	}
	order.expected = c.model.ExpectedInput(order.request, len(parts))
	order.expected.OutputImage, order.expected.Output = imageTokens, imageTextTokens
	return nil
}

// generateAll sends one request for each hold, all at once.
func (c *paidCall) generateAll(ctx context.Context, order *imageOrder, holds []*spend.Hold) (*output.ImageResult, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c.Progress("Generating with %s", c.model.ID)
	variations := make([]output.Item, len(holds))
	var running sync.WaitGroup
	var finished atomic.Int32
	for i, h := range holds {
		running.Go(func() {
			got, err := c.generate(ctx, h, call.SlowTimeout, order.request)
			if err != nil {
				if variations[i].Err = err; failsEveryRequest(err) {
					stop(err)
				}
				return
			}
			defer got.discard()
			variations[i] = c.deliver(context.WithoutCancel(ctx), order, i, c.payer(h), got)
			c.Progress("%d of %d finished", finished.Add(1), len(holds))
		})
	}
	running.Wait()
	return output.Gather(variations)
}

// failsEveryRequest reports whether the other requests of a batch would fail the same way.
func failsEveryRequest(err error) bool {
	return slices.Contains([]call.Code{call.QuotaExceeded, call.InvalidAPIKey, call.ModelUnavailable}, call.AsError(err).Code)
}
