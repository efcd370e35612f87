package simulator

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	maxRequestBytes     = 100 << 20
	maxVertexImageBytes = 7 << 20
)

// contentRequest is the body of generateContent and countTokens. It lists the
// fields that the API knows, since any other is an error.
type contentRequest struct {
	Contents          []content
	SystemInstruction *content
	GenerationConfig  generationConfig
	Tools             []struct{ GoogleSearch *struct{} }
	Store             *bool

	ServiceTier  string
	CacheControl *struct{ Mode string }

	SafetySettings, ToolConfig, Labels, ContinuationToken json.RawMessage
}

type content struct {
	Role  string
	Parts []part
}

type part struct {
	Text       *string
	InlineData *struct {
		MimeType string
		Data     []byte
	}
	FileData      *struct{ MimeType, FileURI string }
	VideoMetadata *struct {
		StartOffset, EndOffset string
		FPS                    *float64
	}
	ImageMetadata  struct{ ReferenceType string }
	SpeechMetadata struct{ Speaker, Style string }

	Thought, ThoughtSignature, MediaResolution json.RawMessage
}

type generationConfig struct {
	MaxOutputTokens, CandidateCount int64
	Temperature, TopP, TopK, Seed   *float64
	ResponseModalities              []string
	ResponseMimeType                string
	ResponseJSONSchema              object
	ThinkingConfig                  struct {
		ThinkingLevel   string
		ThinkingBudget  *int
		IncludeThoughts bool
	}
	ImageConfig              struct{ AspectRatio, ImageSize, Background, Task string }
	SpeechConfig             speechConfig
	AudioTranscriptionConfig transcriptionConfig

	StopSequences, MediaResolution, AudioTimestamp json.RawMessage
}

// stringOr is a list of parts, which a request may shorten to a string for one text part.
type stringOr[Part any] []Part

func (list *stringOr[Part]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = encode([]object{{"type": "text", "text": json.RawMessage(data)}})
	}
	return json.Unmarshal(data, (*[]Part)(list))
}

// readJSON reads a request's body into v, refusing fields that v lacks.
func readJSON(r *http.Request, v any) ([]byte, *apiError) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes+1))
	if err != nil {
		panic(http.ErrAbortHandler) // Half a request never reaches a model.
	}
	if len(body) > maxRequestBytes {
		return nil, invalid("Request payload size exceeds the limit: %d bytes.", maxRequestBytes)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return body, invalid("Invalid JSON payload received. %v", err)
	}
	return body, nil
}

// order checks a request and translates it.
func (q *contentRequest) order(t target) (order, *apiError) {
	config := q.GenerationConfig
	o := order{
		model: t.model,
		Call: Call{
			Backend: t.backend, Model: t.id, MaxOutputTokens: config.MaxOutputTokens,
			AspectRatio: config.ImageConfig.AspectRatio, ImageSize: config.ImageConfig.ImageSize, Task: config.ImageConfig.Task,
			Thinking: strings.ToLower(config.ThinkingConfig.ThinkingLevel),
		},
		schema:        config.ResponseJSONSchema,
		transparent:   config.ImageConfig.Background == "TRANSPARENT",
		transcription: config.AudioTranscriptionConfig,
	}
	for _, tool := range q.Tools {
		o.grounded = o.grounded || tool.GoogleSearch != nil
	}
	if q.SystemInstruction != nil {
		for _, p := range q.SystemInstruction.Parts {
			if p.Text != nil {
				o.System += *p.Text
			}
		}
	}
	var refusal *apiError
	for _, c := range q.Contents {
		refusal = cmp.Or(refusal, c.check(t.backend))
		for _, p := range c.Parts {
			refusal = cmp.Or(refusal, p.addTo(&o))
		}
	}
	if t.flex || t.backend == Gemini && q.ServiceTier == "flex" {
		o.Tier = "flex"
	}
	refusal = cmp.Or(refusal, config.SpeechConfig.cast(o.Turns))
	switch {
	case q.CacheControl != nil && t.backend == Vertex:
		refusal = invalid(`Invalid JSON payload received. Unknown name "cacheControl": Cannot find field.`)
	case len(q.Contents) == 0:
		refusal = invalid("* GenerateContentRequest.contents: contents is not specified")
	case q.Contents[len(q.Contents)-1].Role == "model":
		refusal = invalid("Requests ending with a model turn are not supported.")
	case q.Store != nil && t.backend == Vertex:
		refusal = invalid(`Invalid JSON payload received. Unknown name "store": Cannot find field.`)
	}
	return o, refusal
}

func (c content) check(backend string) *apiError {
	switch {
	case len(c.Parts) == 0:
		return invalid("* GenerateContentRequest.contents.parts: contents.parts must not be empty.")
	case c.Role == "user", c.Role == "model", c.Role == "" && backend == Gemini:
		return nil
	}
	return invalid("Please use a valid role: user, model.")
}

func (p part) addTo(o *order) *apiError {
	in := input{Media: Media{Role: p.ImageMetadata.ReferenceType}}
	switch {
	case p.InlineData != nil && p.FileData != nil, p.Text != nil && (p.InlineData != nil || p.FileData != nil):
		return invalid("Invalid value at 'contents.parts' (oneof), oneof field 'data' is already set.")
	case p.Text != nil:
		o.addText(*p.Text)
		if o.model.kind == speechModel {
			o.Turns = append(o.Turns, Turn{Speaker: p.SpeechMetadata.Speaker, Text: *p.Text})
		}
		return nil
	case p.InlineData != nil:
		in.MIME, in.Data = p.InlineData.MimeType, p.InlineData.Data
	case p.FileData != nil:
		in.MIME, in.URI = p.FileData.MimeType, p.FileData.FileURI
	default:
		return invalid("* GenerateContentRequest.contents.parts.data: required oneof field 'data' must have one initialized field")
	}
	var refusal *apiError
	if clip := p.VideoMetadata; clip != nil {
		var startOK, endOK bool
		in.start, startOK = parseSeconds(clip.StartOffset)
		in.end, endOK = parseSeconds(clip.EndOffset)
		if !startOK || !endOK || in.end != 0 && in.end <= in.start || clip.FPS != nil && (*clip.FPS <= 0 || *clip.FPS > 24) {
			refusal = invalid("Invalid value at 'contents.parts.video_metadata'.")
		}
	}
	o.addInput(in)
	return refusal
}

// parseSeconds reads a protobuf duration, which has no unit but seconds.
func parseSeconds(text string) (time.Duration, bool) {
	d, err := time.ParseDuration(cmp.Or(text, "0s"))
	return d, err == nil && d >= 0 && !strings.ContainsAny(text, "hmunµ")
}

// check refuses settings that the model does not take.
func (c generationConfig) check(m model, backend string) *apiError {
	asks := func(modality string) bool { return slices.Contains(c.ResponseModalities, modality) }
	picture := c.ImageConfig
	switch {
	case m.kind == omniModel:
		return invalid("This model only supports Interactions API.")
	case m.kind == veoModel:
		return invalid("This model only supports predictLongRunning.")
	case c.CandidateCount > 1:
		return invalid("Multiple candidates is not enabled for this model")
	case m.noSampling && cmp.Or(c.Temperature, c.TopP, c.TopK, c.Seed) != nil:
		return invalid("temperature, top_p, top_k and seed are not supported by this model.")
	case c.Temperature != nil && (*c.Temperature < 0 || *c.Temperature > 2):
		return invalid("* GenerateContentRequest.generation_config.temperature: temperature must be in the range [0.0, 2.0].")
	case c.MaxOutputTokens < 0, backend == Vertex && c.MaxOutputTokens > m.outputLimit():
		return invalid("Unable to submit request because it has a maxOutputTokens value of %d but the supported range is from 1 (inclusive) to %d (exclusive).", c.MaxOutputTokens, m.outputLimit()+1)
	case asks("IMAGE") && m.kind != imageModel, asks("AUDIO") != (m.kind == speechModel), asks("TEXT") && m.kind == speechModel, asks("VIDEO"):
		return invalid("The requested combination of response modalities (%s) is not supported by the model.", strings.Join(c.ResponseModalities, ", "))
	case c.ResponseJSONSchema != nil && c.ResponseMimeType != "application/json":
		return invalid("Response schema with a response mime type other than 'application/json' is unsupported.")
	case picture.Task != "" && !m.layers:
		return invalid("image_config.task is not supported by this model.")
	}
	return nil
}
