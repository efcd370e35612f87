package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/locate"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/words"
)

const (
	maxAnalyzedImages = 10
	describeImages    = "Describe this in detail, including any text that it shows."
)

// AnalyzeImageRequest asks a model about pictures.
type AnalyzeImageRequest struct {
	// Images may hold folders and globs.
	Images []string `json:"images"`
	// Prompt defaults to asking for a description.
	Prompt string `json:"prompt"`
	// Locate asks where the things that the prompt names are.
	Locate bool `json:"locate"`
	// Preview attaches a thumbnail of what the model saw, with the boxes drawn.
	Preview bool `json:"preview"`
	words.AnswerOptions
	models.ModelOptions
}

// Seen is what an analysis of pictures adds to its answer.
type Seen struct {
	Inputs []input.Shown `json:"inputs,omitempty"`
	// Boxes is nil unless they were asked for.
	Boxes   []locate.Box  `json:"boxes,omitzero"`
	Picture *call.Picture `json:"-"`
}

// AttachedPicture gives [call.OutcomeOf] the preview.
func (s Seen) AttachedPicture() *call.Picture { return s.Picture }

// AnalyzeImage returns what a model says about the pictures.
func (e *Engine) AnalyzeImage(ctx context.Context, by call.Caller, req AnalyzeImageRequest) (*TextResult, error) {
	return e.analyzeImage(ctx, by, req, nil)
}

// analyzeImage reads its one picture from opened, unless that is nil.
func (e *Engine) analyzeImage(ctx context.Context, by call.Caller, req AnalyzeImageRequest, opened *files.Source) (*TextResult, error) {
	return performPaid(ctx, e, by, "analyze_image", req, func(ctx context.Context, c *paidCall) (*TextResult, error) {
		if err := req.check(); err != nil {
			return nil, err
		}
		order, err := words.Plan(c.Call, c.out, req.AnswerOptions, providers.Image)
		if err != nil {
			return nil, err
		}
		sources, err := c.in.ExpandEach(req.Images)
		if n := len(sources); err == nil && (n == 0 || n > maxAnalyzedImages) {
			err = call.Invalid("images must list from 1 to %d images, not %d", maxAnalyzedImages, n)
		}
		if err != nil {
			return nil, err
		}
		if err := c.pickModel(ctx, call.TaskAnalyze, req.ModelOptions, providers.CanAnalyzeImage); err != nil {
			return nil, err
		}
		q, shown, err := c.aboutImages(ctx, req, sources, input.Viewing{Opened: opened})
		if err != nil {
			return nil, err
		}
		result, err := c.ask(ctx, order, q)
		if err != nil {
			return nil, err
		}
		if result.Inputs = shown; c.model.DryRun {
			return result, nil
		}
		if err := c.addBoxes(context.WithoutCancel(ctx), order, result, req); err != nil {
			return nil, err
		}
		return c.deliverText(ctx, order, result)
	})
}

func (req AnalyzeImageRequest) check() error {
	if req.Locate && len(req.JSONSchema) > 0 {
		return call.Invalid("locate answers with boxes, so it takes no json_schema; leave out one of them")
	}
	return nil
}

// aboutImages loads the pictures, and returns the question about them.
func (c *paidCall) aboutImages(ctx context.Context, req AnalyzeImageRequest, sources []string, how input.Viewing) (q question, shown []input.Shown, err error) {
	how.MaxEdge, how.Backend = c.Settings.MaxLongEdge, c.model.Backend
	if shown, err = c.in.Show(ctx, sources, how); err != nil {
		return q, nil, err
	}
	q.pictures = len(input.Views(shown))
	q.Request, err = req.about(shown)
	return q, shown, err
}

// about puts each picture after its caption, and the question last.
func (req AnalyzeImageRequest) about(shown []input.Shown) (request providers.Request, err error) {
	views := input.Views(shown)
	for i, view := range views {
		caption := view.Caption + ":"
		if req.Locate && len(views) > 1 {
			caption = fmt.Sprintf("View %d. %s", i+1, caption)
		}
		request.Parts = append(request.Parts, providers.Part{Text: caption}, view.Part)
	}
	prompt := strings.TrimSpace(req.Prompt)
	if req.Locate {
		prompt, request.JSONSchema, err = locate.Question(prompt, shown)
	}
	request.Parts = append(request.Parts, providers.Part{Text: cmp.Or(prompt, describeImages)})
	return request, err
}

// addBoxes completes an answer that has been paid for.
func (c *paidCall) addBoxes(ctx context.Context, order *words.Order, result *TextResult, req AnalyzeImageRequest) error {
	if req.Locate {
		found, err := locate.Read(result.Whole, result.Inputs)
		if err != nil {
			return order.KeepUnusable(ctx, result.Whole, result.paidBy, call.Errorf(call.APIError, "%v; ask for fewer things at once", err))
		}
		if found.Dropped > 0 {
			c.Warn("%d of the model's boxes made no sense and were left out", found.Dropped)
		}
		result.Boxes, result.Text, result.Whole = found.Boxes, found.Answer, found.Answer
		if req.OutputPath != "" {
			inFile, _ := json.MarshalIndent(map[string]any{"text": found.Answer, "boxes": found.Boxes}, "", "  ") // strings and integers
			result.Whole = string(inFile) + "\n"
		}
	}
	if req.Preview {
		var err error
		if result.Picture, err = locate.Preview(ctx, c.in, result.Inputs, result.Boxes); err != nil {
			c.Warn("no preview could be made: %v", err)
		}
	}
	return nil
}
