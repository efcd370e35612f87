package engine

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/project"
	"github.com/gemdeck/gemdeck/server/speech"
	"github.com/gemdeck/gemdeck/server/spend"
)

// partsAtOnce keeps a long text within the requests a minute that speech models allow.
const partsAtOnce = 10

// GenerateSpeechRequest asks for text to be read aloud, word for word.
type GenerateSpeechRequest struct {
	speech.Script
	// TextPath is a text file of the project, in place of Text.
	TextPath   string `json:"text_path"`
	OutputPath string `json:"output_path"`
	Overwrite  *bool  `json:"overwrite"`
	models.ModelOptions
}

// GenerateSpeech saves the text, spoken, as a sound file.
func (e *Engine) GenerateSpeech(ctx context.Context, by call.Caller, req GenerateSpeechRequest) (*output.RecordingResult, error) {
	return performPaid(ctx, e, by, "generate_speech", req, func(ctx context.Context, c *paidCall) (*output.RecordingResult, error) {
		script, err := c.scriptOf(ctx, req)
		if err != nil {
			return nil, err
		}
		recording, err := speech.Plan(ctx, c.Call, c.out, e.store.Files(), req.OutputPath, req.Overwrite)
		if err != nil {
			return nil, err
		}
		defer recording.Close()
		if err := c.pickModel(ctx, call.TaskSpeech, req.ModelOptions, providers.CanSpeak); err != nil {
			return nil, err
		}
		if !c.model.Backend.Descriptor().Speaks {
			return nil, call.Invalid("backend %s cannot speak; use backend %s", c.model.Backend,
				providers.BackendChoices(func(d providers.Descriptor) bool { return d.Speaks }))
		}
		missing, err := recording.Divide(script, c.model)
		if err = cmp.Or(err, c.tab.Refuse(script.CheckVoices())); err != nil {
			return nil, err
		}
		expected := make([]providers.Usage, len(missing))
		for i, part := range missing {
			expected[i] = c.model.ExpectedInput(part.Request, 0)
			expected[i].OutputAudio = int64(part.Request.MaxOutputTokens)
		}
		holds, err := c.tab.HoldEach(ctx, expected)
		if err != nil || req.DryRun {
			return &output.RecordingResult{}, err
		}
		paidBy := &output.Payer{Model: c.model.ID}
		if len(holds) > 0 {
			paidBy = c.payer(holds[0])
		}
		failure := c.speakAll(ctx, recording, missing, holds)
		return recording.Save(context.WithoutCancel(ctx), failure, paidBy)
	})
}

func (f frame) scriptOf(ctx context.Context, req GenerateSpeechRequest) (speech.Script, error) {
	if req.TextPath == "" {
		return req.Script, nil
	}
	if req.Text != "" {
		return req.Script, call.Invalid("give text or text_path, not both")
	}
	reader, err := project.NewReader(f.in.Scope, f.Caller)
	if err == nil {
		req.Text, err = reader.ReadOne(ctx, req.TextPath)
	}
	return req.Script, err
}

// speakAll sends the parts, several at once, and returns the first failure. One part's does not stop the others.
func (c *paidCall) speakAll(ctx context.Context, recording *speech.Recording, parts []*speech.Part, holds []*spend.Hold) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c.Progress("Speaking with %s", c.model.ID)
	var speaking errgroup.Group
	var finished atomic.Int32
	speaking.SetLimit(partsAtOnce)
	for i, part := range parts {
		speaking.Go(func() (err error) {
			defer call.RecoverToError(&err)
			got, err := c.generate(ctx, holds[i], call.SlowTimeout, part.Request)
			if err != nil {
				if failsEveryRequest(err) {
					stop(err)
				}
				return err
			}
			defer got.discard()
			if code := spend.MissingOutputCode(providers.Audio, got.Reply); code != "" {
				return refusal(code, "speech", got.Reply)
			}
			c.Progress("%d of %d parts spoken", finished.Add(1), len(parts))
			return recording.Take(ctx, part, got.Reply, got.spools, c.payer(holds[i]))
		})
	}
	return speaking.Wait()
}
