package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/lists"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/words"
)

// AnalyzeEachRequest asks the same about each of many files. Its File is not used.
type AnalyzeEachRequest struct {
	// Sources may hold folders and globs.
	Sources []string
	// Kind is that of the files wanted. Without it, it is that of those found.
	Kind providers.Modality
	AnalyzeFileRequest
}

// AnalyzeEach writes a model's answer about each file to one JSON or CSV file. It asks only what no earlier call has.
func (e *Engine) AnalyzeEach(ctx context.Context, by call.Caller, req AnalyzeEachRequest) (*lists.Result, error) {
	sources, err := e.expandEach(by, &req)
	if err != nil {
		return nil, call.AsError(err)
	}
	opts, needs := req.ModelOptions, analysisOf(req.Kind).needs
	if req.Kind == providers.Image {
		needs = providers.CanAnalyzeImage
	}
	of := lists.Files{Sources: sources, Schema: req.JSONSchema, OutputPath: req.OutputPath, Overwrite: req.Overwrite}
	req.OutputPath, req.Overwrite, req.ModelOptions, req.Prompt = "", nil, models.ModelOptions{}, strings.TrimSpace(req.Prompt)
	req.File, req.SoundOnly = "", false
	of.Question = req.AnalyzeFileRequest

	return performPaid(ctx, e, by, "analyze_"+string(req.Kind), nil, func(ctx context.Context, paid *paidCall) (*lists.Result, error) {
		if _, err := words.Plan(paid.Call, paid.out, req.AnswerOptions, req.Kind); err != nil {
			return nil, err
		}
		list, err := lists.OfFiles(ctx, paid.listEnv(opts), of)
		if err != nil {
			return nil, err
		}
		defer list.Close()
		if err := paid.pickModel(ctx, call.TaskAnalyze, opts, needs); err != nil {
			return nil, err
		}
		c := paid.over(list, opts)
		expected, err := c.check(ctx, req.row)
		if err == nil {
			err = c.run(ctx, expected, req.row)
		}
		if err != nil {
			return nil, err
		}
		return list.Result(ctx, output.Options{})
	})
}

// expandEach returns the files of a request, and settles its kind, which names the tool.
func (e *Engine) expandEach(by call.Caller, req *AnalyzeEachRequest) (sources []string, err error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	if req.SoundOnly {
		req.Kind = providers.Audio
	} else if req.Locate {
		req.Kind = providers.Image
	}
	req.Kind, sources, err = input.Loader{Scope: e.scope(settings, by)}.ExpandKind(req.Kind, req.Sources)
	_, _, badClip := input.ParseClip(req.Start, req.End)
	switch {
	case err != nil:
		return nil, err
	case req.Kind != providers.Video && req.Start+req.End != "":
		return nil, call.Invalid("start and end apply only to a video that is watched, and these files are read as %s", req.Kind)
	case req.Kind != providers.Image && req.Locate:
		return nil, call.Invalid("locate applies only to images")
	}
	return sources, cmp.Or(badClip, req.ForImages().check())
}

func (req AnalyzeEachRequest) row(ctx context.Context, c *paidCall, row *lists.Row) (_ *lists.Order, err error) {
	order, err := words.Plan(c.Call, c.out, req.AnswerOptions, req.Kind)
	if err != nil {
		return nil, err
	}
	var q question
	var shown []input.Shown
	m := &input.Medium{}
	if req.Kind == providers.Image {
		q, shown, err = c.aboutImages(ctx, req.ForImages(), []string{row.File}, input.Viewing{Outline: c.model.DryRun})
	} else if m, err = input.OpenMedium(ctx, c.in.Scope, row.File); err != nil {
		return nil, err
	} else {
		m.Part.Start, m.Part.End, _ = input.ParseClip(req.Start, req.End) // it has parsed before
		q, err = c.aboutMedium(ctx, order, req.Kind, req.AnalyzeMediaRequest, m)
	}
	var expected providers.Usage
	if err == nil {
		expected, _, err = c.estimate(order, new(q))
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	send := func(ctx context.Context, _ *lists.Receipt) (lists.Made, error) {
		result, err := c.ask(ctx, order, q)
		if err != nil {
			return lists.Made{}, err
		}
		result.Inputs = shown
		if err := c.addBoxes(context.WithoutCancel(ctx), order, result, req.ForImages()); err != nil {
			return lists.Made{}, err
		}
		return lists.Made{Answer: req.answerIn(result)}, nil
	}
	return &lists.Order{Expected: expected, Send: send, Close: m.Close}, nil
}

// answerIn returns a file's value among the answers.
func (req AnalyzeEachRequest) answerIn(result *TextResult) json.RawMessage {
	var answer any = strings.TrimSpace(result.Whole)
	if req.Locate {
		answer = map[string]any{"text": result.Whole, "boxes": result.Boxes}
	} else if len(req.JSONSchema) > 0 {
		answer = json.RawMessage(result.Whole)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(answer) // an answer to a schema has been found to be JSON
	return encoded.Bytes()
}
