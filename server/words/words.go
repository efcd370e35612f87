// Package words holds what every answer in words shares: how hard the model
// thinks, how long it may write, and the file that the answer becomes. It sends nothing.
package words

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

// slowestTokensPerSecond is what a long answer is given time for.
const slowestTokensPerSecond = 50

// AnswerOptions are the arguments of every operation that answers in words.
type AnswerOptions struct {
	JSONSchema json.RawMessage `json:"json_schema"`
	Thinking   string          `json:"thinking"`
	// MaxOutputTokens includes the model's thoughts. 0 leaves room for them and the answer.
	MaxOutputTokens int    `json:"max_output_tokens"`
	OutputPath      string `json:"output_path"`
	Overwrite       *bool  `json:"overwrite"`
}

// An Order is the checked options of one answer.
type Order struct {
	call     *call.Call
	out      output.Writer
	options  AnswerOptions
	thinking providers.ThinkingLevel
	// to is nil unless a file was asked for.
	to *output.Destination
	// Length is that of the recording, if it is known. No cue outlasts it.
	Length time.Duration
}

// Plan checks the options and the destination of an answer about a kind of medium.
func Plan(c *call.Call, out output.Writer, options AnswerOptions, about providers.Modality) (_ *Order, err error) {
	o := &Order{call: c, out: out, options: options}
	if schema := options.JSONSchema; len(schema) > 0 && json.Unmarshal(schema, new(map[string]json.RawMessage)) != nil {
		return nil, call.Invalid(`json_schema must be a JSON object, such as {"type":"object","properties":{…}}`)
	}
	if options.MaxOutputTokens < 0 {
		return nil, call.Invalid("max_output_tokens must be positive, not %d", options.MaxOutputTokens)
	}
	if options.Thinking != "" {
		if o.thinking, err = call.OneOf("thinking", options.Thinking, providers.ThinkingLevels()); err != nil {
			return nil, err
		}
	}
	if options.OutputPath == "" {
		return o, nil
	}
	to, err := out.PlanText(options.OutputPath, o.usualExt(), options.Overwrite)
	switch o.to = &to; {
	case err != nil, !o.WantsSubtitles():
		return o, err
	case about != providers.Audio && about != providers.Video:
		return nil, call.Invalid("%s files are subtitles, which only sound and video have; use analyze_audio, or another extension", to.Ext)
	case len(options.JSONSchema) > 0:
		return nil, call.Invalid("%s files are subtitles, so they take no json_schema; leave out one of them", to.Ext)
	}
	return o, nil
}

func (o *Order) usualExt() string {
	if len(o.options.JSONSchema) > 0 {
		return ".json"
	}
	return ".txt"
}

// ext is that of the file asked for, in lower case, or "".
func (o *Order) ext() string {
	if o.to == nil {
		return ""
	}
	return strings.ToLower(filepath.Ext(o.to.Path(0, o.usualExt())))
}

// WantsSubtitles reports whether the answer is to become a .srt or .vtt file.
func (o *Order) WantsSubtitles() bool { return o.ext() == ".srt" || o.ext() == ".vtt" }

// Complete adds the options to a request whose answer may take answerTokens, and returns how long to wait for it.
func (o *Order) Complete(request *providers.Request, model *models.Model, answerTokens int) (timeout time.Duration, err error) {
	facts := model.Facts()
	switch request.Thinking = o.thinking; {
	case o.thinking == "", model.Model == nil, slices.Contains(facts.ThinkingLevels, o.thinking):
	case len(facts.ThinkingLevels) == 0:
		o.call.Warn("%s cannot be told how hard to think, so thinking was not sent", model.ID)
		request.Thinking = ""
	default:
		_, err := call.OneOf("thinking on "+model.ID, string(o.thinking), facts.ThinkingLevels)
		return 0, err
	}

	request.Output = providers.Text
	if len(request.JSONSchema) == 0 {
		request.JSONSchema = o.options.JSONSchema
	}
	if o.WantsSubtitles() && request.Transcription == nil {
		request.JSONSchema, answerTokens = json.RawMessage(cueSchema), 2*answerTokens // times and syntax take as much as the words
		request.Parts = append(request.Parts, providers.Part{Text: cueInstruction})
	}
	request.MaxOutputTokens = cmp.Or(o.options.MaxOutputTokens, model.Model.OutputCap(answerTokens, request.Thinking))
	if most := facts.MaxOutputTokens; most > 0 && request.MaxOutputTokens > most {
		o.call.Warn("%s writes at most %d tokens", model.ID, most)
		request.MaxOutputTokens = most
	}
	return max(model.Model.Timeout(request.Thinking), time.Duration(request.MaxOutputTokens/slowestTokensPerSecond)*time.Second), nil
}
