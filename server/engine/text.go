package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
)

const (
	// MaxTemperature is the highest that the API takes.
	MaxTemperature = 2
	// MaxPromptBytes is more text than any model's window holds.
	MaxPromptBytes = 8_000_000

	defaultTemperature = 1
	// maxAnswerBytes is what clients pass to their model uncut. A longer answer goes to a file.
	maxAnswerBytes       = 20_000
	longAnswerStartRunes = 2000
)

// TextResult is the result of every operation that answers in words.
type TextResult struct {
	// TextPath holds an answer too long for a result. Text is then only its start.
	TextPath string `json:"text_path,omitempty"`
	Text     string `json:"text"`
	// Truncated is set when the model was cut off.
	Truncated   bool               `json:"truncated,omitempty"`
	Temperature *float64           `json:"temperature,omitempty"`
	Sources     []providers.Source `json:"sources,omitempty"`
	Seen
	call.Report
	// Whole is the answer, however long.
	Whole string `json:"-"`
}

// Restore completes a result that was read back from its JSON.
func (r *TextResult) Restore(picture *call.Picture) {
	r.Picture, r.Whole = picture, r.Text
	if whole, err := os.ReadFile(r.TextPath); err == nil {
		r.Whole = string(whole)
	}
}

// GenerateTextRequest asks a model for text.
type GenerateTextRequest struct {
	Prompt          string          `json:"prompt"`
	System          string          `json:"system"`
	Temperature     *float64        `json:"temperature"`
	MaxOutputTokens int             `json:"max_output_tokens"`
	JSONSchema      json.RawMessage `json:"json_schema"`
	Grounding       bool            `json:"grounding"`
	models.ModelOptions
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
		case req.MaxOutputTokens < 0:
			return nil, call.Invalid("max_output_tokens must be positive, not %d", req.MaxOutputTokens)
		}
		if err := c.pickModel(ctx, call.TaskText, req.ModelOptions, providers.CanText); err != nil {
			return nil, err
		}
		request := providers.Request{
			Parts: []providers.Part{{Text: req.Prompt}}, System: req.System, Temperature: req.Temperature,
			MaxOutputTokens: req.MaxOutputTokens, JSONSchema: req.JSONSchema, Grounding: req.Grounding,
		}
		if req.Temperature != nil && c.model.Facts().IgnoresTemperature {
			c.Warn("%s ignores temperature, so it was not sent", c.model.ID)
			request.Temperature = nil
		}
		result, err := c.ask(ctx, request, c.model.ExpectedInput(request, 0), call.QuickTimeout)
		if err == nil {
			result.Temperature = cmp.Or(req.Temperature, new(float64(defaultTemperature)))
		}
		return result, err
	})
}

// ask pays for one answer in words. expected is the request's input; ask adds the output.
func (c *paidCall) ask(ctx context.Context, request providers.Request, expected providers.Usage, timeout time.Duration) (*TextResult, error) {
	if err := checkSchema(request.JSONSchema); err != nil {
		return nil, err
	}
	request.Output = providers.Text
	asked := request.MaxOutputTokens
	request.MaxOutputTokens = cmp.Or(asked, models.DefaultOutputTokens)
	if most := c.model.Facts().MaxOutputTokens; most > 0 && request.MaxOutputTokens > most {
		if request.MaxOutputTokens = most; asked > 0 {
			c.Warn("%s writes at most %d tokens", c.model.ID, most)
		}
	}
	expected.Output = int64(request.MaxOutputTokens)
	holds, err := c.tab.Hold(ctx, expected, 1)
	if err != nil || c.model.DryRun {
		return &TextResult{}, err
	}
	c.Progress("Waiting for %s", c.model.ID)
	got, err := c.generate(ctx, holds[0], timeout, request)
	if err != nil {
		return nil, err
	}
	defer got.discard()
	if len(got.Transcript) > 0 {
		got.Text = writeTranscript(got.Transcript)
	}
	return c.textResult(ctx, request, got.Reply, c.payer(holds[0]))
}

func checkSchema(schema json.RawMessage) error {
	if len(schema) > 0 && json.Unmarshal(schema, new(map[string]json.RawMessage)) != nil {
		return call.Invalid(`json_schema must be a JSON object, such as {"type":"object","properties":{…}}`)
	}
	return nil
}

func (c *paidCall) textResult(ctx context.Context, request providers.Request, reply providers.Reply, paidBy *output.Payer) (*TextResult, error) {
	code := spend.MissingOutputCode(providers.Text, reply)
	switch {
	case code != "" && reply.Finish == providers.Truncated:
		return nil, call.Errorf(code, "the model spent all %d output tokens on thinking; ask something simpler, or in generate_text raise max_output_tokens", request.MaxOutputTokens)
	case code != "":
		return nil, refusal(code, "text", reply)
	case reply.Finish != providers.Stopped:
		c.Warn("the answer is cut off: %s", excerpt(reply.Reason))
	case len(request.JSONSchema) > 0 && !json.Valid([]byte(reply.Text)):
		c.Warn("the answer is not valid JSON, although a schema was given")
	}
	result := &TextResult{Text: reply.Text, Whole: reply.Text, Truncated: reply.Finish != providers.Stopped, Sources: reply.Sources}
	if len(reply.Text) <= maxAnswerBytes {
		return result, nil
	}

	content := c.out.NewSpool()
	defer content.Discard()
	_, _ = io.WriteString(content, reply.Text)
	file := output.File{Path: filepath.Join(c.Settings.OutputDir, files.UniqueName()+".txt"), Format: "txt"}
	if _, err := c.out.Save(ctx, content, file, false, paidBy); err != nil {
		c.Warn("the answer is long and is returned whole: %v", err)
		return result, nil
	}
	result.TextPath, result.Text = file.Path, fmt.Sprintf("%.*s", longAnswerStartRunes, reply.Text)
	c.Warn("the answer is long: text holds only its start, and text_path all of it")
	return result, nil
}
