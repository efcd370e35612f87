package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
	"github.com/gemdeck/gemdeck/server/words"
)

// TextResult is the result of every operation that answers in words.
type TextResult struct {
	words.Answer
	Temperature *float64           `json:"temperature,omitempty"`
	Sources     []providers.Source `json:"sources,omitempty"`
	Seen
	Sent
	// ManifestPath holds the whole of a result whose lists were cut.
	ManifestPath string `json:"manifest_path,omitempty"`
	call.Report

	paidBy *output.Payer // nil on a dry run
}

// Restore completes a result that was read back from its JSON.
func (r *TextResult) Restore(picture *call.Picture) {
	r.Picture = picture
	r.RestoreWhole()
}

// Abridge implements [output.Abridger].
func (r *TextResult) Abridge(manifestPath string) {
	r.ManifestPath, r.Boxes = manifestPath, output.FirstEntries(r.Boxes)
	r.FilesSent, r.FilesLeftOut = output.FirstEntries(r.FilesSent), output.FirstEntries(r.FilesLeftOut)
}

// A question is a request for words, with what its text does not tell of its cost.
type question struct {
	providers.Request
	pictures int
	// medium is the input of a sound, video or PDF. Its Output is the answer that it may take.
	medium providers.Usage
}

// estimate completes a question's request, and bounds its usage.
func (c *paidCall) estimate(order *words.Order, q *question) (expected providers.Usage, timeout time.Duration, err error) {
	if timeout, err = order.Complete(&q.Request, c.model, int(cmp.Or(q.medium.Output, models.DefaultOutputTokens))); err != nil {
		return expected, 0, err
	}
	if q.medium.Output > 0 { // the service reads it all before the first word
		timeout = max(timeout, call.SlowTimeout)
	}
	expected = c.model.ExpectedInput(q.Request, q.pictures)
	expected.Input, expected.InputAudio, expected.Output = expected.Input+q.medium.Input, q.medium.InputAudio, int64(q.MaxOutputTokens)
	return expected, timeout, nil
}

// ask pays for one answer in words, which the caller completes and gives to deliverText.
func (c *paidCall) ask(ctx context.Context, order *words.Order, q question) (*TextResult, error) {
	expected, timeout, err := c.estimate(order, &q)
	if err != nil {
		return nil, err
	}
	holds, err := c.tab.Hold(ctx, expected, 1)
	if err != nil || c.model.DryRun {
		return &TextResult{}, err
	}
	c.Progress("Waiting for %s", c.model.ID)
	got, err := c.generate(ctx, holds[0], timeout, q.Request)
	if err != nil {
		return nil, err
	}
	defer got.discard()
	switch code := spend.MissingOutputCode(providers.Text, got.Reply); {
	case code != "" && got.Finish == providers.Truncated:
		return nil, call.Errorf(code, "the model spent all %d output tokens on thinking; raise max_output_tokens, or lower thinking", q.MaxOutputTokens)
	case code != "":
		return nil, refusal(code, "text", got.Reply)
	}
	result := &TextResult{Sources: got.Sources, paidBy: c.payer(holds[0])}
	result.Answer, err = order.Read(ctx, q.Request, got.Reply, result.paidBy)
	return result, err
}

func (c *paidCall) deliverText(ctx context.Context, order *words.Order, result *TextResult) (*TextResult, error) {
	if c.model.DryRun {
		return result, nil
	}
	return result, order.Deliver(ctx, &result.Answer, result.paidBy)
}
