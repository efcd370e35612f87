package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/project"
	"github.com/gemdeck/gemdeck/server/words"
)

const (
	// MaxTemperature is the highest that the API takes.
	MaxTemperature = 2
	// MaxPromptBytes is more text than any model's window holds.
	MaxPromptBytes = project.MaxTextBytes

	defaultTemperature = 1
	// maxListedFiles keeps each of a result's two lists from flooding its reader.
	maxListedFiles = 100
)

// GenerateTextRequest asks a model for text.
type GenerateTextRequest struct {
	Prompt string `json:"prompt"`
	// Files are paths, folders or globs of the project's text files.
	Files       []string `json:"files"`
	System      string   `json:"system"`
	Temperature *float64 `json:"temperature"`
	Grounding   bool     `json:"grounding"`
	words.AnswerOptions
	models.ModelOptions
}

// Sent is what text that was asked for with files adds to its answer.
type Sent struct {
	FilesSent    []string          `json:"files_sent,omitempty"`
	FilesLeftOut []project.LeftOut `json:"files_left_out,omitempty"`
}

// GenerateText returns a model's answer, unaltered.
func (e *Engine) GenerateText(ctx context.Context, by call.Caller, req GenerateTextRequest) (*TextResult, error) {
	return performPaid(ctx, e, by, "generate_text", req, func(ctx context.Context, c *paidCall) (*TextResult, error) {
		switch t := req.Temperature; {
		case strings.TrimSpace(req.Prompt) == "":
			return nil, call.Invalid("the prompt is empty")
		case len(req.Prompt)+len(req.System) > MaxPromptBytes:
			return nil, call.Invalid("the prompt is over %d MB, which is more than any model reads", MaxPromptBytes/1_000_000)
		case t != nil && !(*t >= 0 && *t <= MaxTemperature):
			return nil, call.Invalid("temperature must be from 0 to %d, not %g", MaxTemperature, *t)
		}
		order, err := words.Plan(c.Call, c.out, req.AnswerOptions, providers.Text)
		if err != nil {
			return nil, err
		}
		if err := c.pickModel(ctx, call.TaskText, req.ModelOptions, providers.CanText); err != nil {
			return nil, err
		}
		parts, sent, err := c.fileParts(ctx, req.Files)
		if err != nil {
			return nil, err
		}
		request := providers.Request{
			Parts: append(parts, providers.Part{Text: req.Prompt}), System: req.System, Temperature: req.Temperature, Grounding: req.Grounding,
		}
		if req.Temperature != nil && c.model.Facts().IgnoresTemperature {
			c.Warn("%s ignores temperature, so it was not sent", c.model.ID)
			request.Temperature = nil
		}
		result, err := c.ask(ctx, order, question{Request: request})
		if err != nil {
			return nil, err
		}
		result.Sent, result.Temperature = sent, cmp.Or(req.Temperature, new(float64(defaultTemperature)))
		return c.deliverText(ctx, order, result)
	})
}

// fileParts returns the project's files that may be sent, each under its name.
func (f frame) fileParts(ctx context.Context, sources []string) (parts []providers.Part, sent Sent, err error) {
	if len(sources) == 0 {
		return nil, sent, nil
	}
	reader, err := project.NewReader(f.in.Scope, f.Caller)
	if err != nil {
		return nil, sent, err
	}
	texts, left, err := reader.ReadAll(ctx, sources)
	for _, text := range texts {
		parts = append(parts, providers.Part{Text: fmt.Sprintf("<file name=%q>\n%s\n</file>\n", text.Name, strings.TrimSuffix(text.Content, "\n"))})
		sent.FilesSent = append(sent.FilesSent, text.Name)
	}
	if len(left) > 0 {
		f.Warn("%d of %d files were left out, such as %s, which is %s", len(left), len(left)+len(texts), left[0].Path, left[0].Reason)
	}
	if len(texts) > maxListedFiles {
		f.Warn("%d files were sent, and files_sent has the first %d", len(texts), maxListedFiles)
	}
	return parts, Sent{sent.FilesSent[:min(len(texts), maxListedFiles)], left[:min(len(left), maxListedFiles)]}, err
}
