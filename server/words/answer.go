package words

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
)

const (
	// maxAnswerBytes is what clients pass to their model uncut. A longer answer goes to a file.
	maxAnswerBytes = 20_000
	startRunes     = 2000
)

// Answer is a model's words, as a result gives them.
type Answer struct {
	// TextPath holds an answer that was asked for as a file, or is too long for a result. Text is then only its start.
	TextPath string `json:"text_path,omitempty"`
	// IsSaved is set when that file is the one asked for.
	IsSaved bool `json:"saved,omitempty"`
	// Replaced is where the file that was at TextPath is kept.
	Replaced string `json:"replaced,omitempty"`
	Text     string `json:"text"`
	// Truncated is set when the model was cut off.
	Truncated bool `json:"truncated,omitempty"`
	// Whole is the answer, however long. It is empty when that went to the file asked for.
	Whole string `json:"-"`
}

// RestoreWhole completes an answer that was read back from its JSON.
func (a *Answer) RestoreWhole() {
	if a.IsSaved {
		return
	}
	a.Whole = a.Text
	if whole, err := os.ReadFile(a.TextPath); err == nil {
		a.Whole = string(whole)
	}
}

// Read returns the answer in a reply that has words. A structured answer that
// is cut off or malformed is of no use to a program, so it fails, and its text is kept.
func (o *Order) Read(ctx context.Context, request providers.Request, reply providers.Reply, paidBy *output.Payer) (Answer, error) {
	text, cut := reply.Text, reply.Finish != providers.Stopped
	var err error
	switch isStructured := len(request.JSONSchema) > 0; {
	case isStructured && !json.Valid([]byte(unfence(text))):
		err = call.Errorf(call.APIError, "the answer is not valid JSON, although a schema was given")
		if cut {
			err = call.Errorf(call.APIError, "the answer was cut off (%.200s) within its JSON, with a cap of %d tokens; "+
				"raise max_output_tokens, lower thinking, or ask for less", reply.Reason, request.MaxOutputTokens)
		}
	case o.WantsSubtitles():
		text, err = o.subtitles(reply)
	case isStructured:
		text = unfence(text)
	case len(reply.Transcript) > 0:
		text = writeTranscript(reply.Transcript)
	}
	if err != nil {
		return Answer{}, o.KeepUnusable(ctx, reply.Text, paidBy, err)
	}
	if cut {
		o.call.Warn("the answer is cut off (%.200s), with a cap of %d tokens; max_output_tokens raises it", reply.Reason, request.MaxOutputTokens)
	}
	return Answer{Text: text, Whole: text, Truncated: cut}, nil
}

// KeepUnusable saves a paid answer that is not what was asked for, and adds its place to the failure.
func (o *Order) KeepUnusable(ctx context.Context, text string, paidBy *output.Payer, failure error) error {
	file, err := o.saveUnnamed(ctx, text, paidBy)
	if err != nil {
		return call.Errorf(call.AsError(failure).Code, "%v. It began: %.*s\n%v", failure, startRunes, text, err)
	}
	return call.Errorf(call.AsError(failure).Code, "%v. The text is kept at %s, and began: %.200s", failure, file.Path, text)
}

// Deliver puts the answer in the file that was asked for, or in a new one if it is too long for a result.
func (o *Order) Deliver(ctx context.Context, answer *Answer, paidBy *output.Payer) error {
	var file output.File
	var err error
	switch {
	case o.to != nil:
		text := answer.Whole
		if ext := o.ext(); ext != ".md" && ext != ".txt" {
			text = unfence(text)
		}
		if file, err = o.out.SaveText(ctx, text, o.to.Path(0, o.usualExt()), o.to.Overwrite, paidBy); err != nil {
			return err
		}
		answer.Whole, answer.IsSaved = "", true
	case len(answer.Whole) <= maxAnswerBytes:
		return nil
	default:
		if file, err = o.saveUnnamed(ctx, answer.Whole, paidBy); err != nil {
			o.call.Warn("the answer is long and is returned whole: %v", err)
			return nil
		}
		o.call.Warn("the answer is long: text holds only its start, and text_path all of it")
	}
	answer.TextPath, answer.Replaced, answer.Text = file.Path, file.Replaced, fmt.Sprintf("%.*s", startRunes, answer.Text)
	return nil
}

func (o *Order) saveUnnamed(ctx context.Context, text string, paidBy *output.Payer) (output.File, error) {
	return o.out.SaveText(ctx, text, filepath.Join(o.call.Settings.OutputDir, files.UniqueName()+".txt"), false, paidBy)
}

// unfence returns the content of an answer that is one Markdown code block, and any other as it is.
func unfence(text string) string {
	opening, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	code, closed := strings.CutSuffix(rest, "\n```")
	if !strings.HasPrefix(opening, "```") || !closed || strings.Contains("\n"+code, "\n```") {
		return text
	}
	return code + "\n"
}
