// Package providers is what the engine and the backend adapters agree on: the
// shape of a request and its reply, and the model catalogue with its prices.
package providers

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"
)

// Provider is the adapter for one backend. The caller's context carries the
// time-out, and every failure is an [*Error].
type Provider interface {
	// Generate sends exactly one request. It never retries and never continues.
	Generate(ctx context.Context, request Request) (Reply, error)
	// ListModels returns every page of the backend's own list.
	ListModels(ctx context.Context) ([]ListedModel, error)
	// Check tests the credential at no cost.
	Check(ctx context.Context) error
}

// ListedModel is a model that a backend says it serves.
type ListedModel struct {
	ID           string
	Price        *Price       // nil unless the backend lists prices
	Capabilities []Capability // empty unless the backend lists them

	MaxInputTokens, MaxOutputTokens int // zero unless the backend lists them
}

// Modality is a kind of content.
type Modality string

// The kinds of content that models take and return.
const (
	Text     Modality = "text"
	Image    Modality = "image"
	Audio    Modality = "audio"
	Video    Modality = "video"
	Document Modality = "document"
)

// Request asks a model for one answer.
type Request struct {
	Model  string
	System string
	Parts  []Part
	Output Modality // Text when empty

	MaxOutputTokens int
	Temperature     *float64
	JSONSchema      json.RawMessage
	Grounding       bool
	Thinking        ThinkingLevel
	Tier            Tier // Standard or Flex
	// Transcription is for a model that [CanTranscribe].
	Transcription *Transcription

	AspectRatio string
	ImageSize   string
	Transparent bool
	// Upscale enlarges the one picture given to ImageSize. It takes no text and no AspectRatio.
	Upscale bool

	Voice string
	Style string
	// Speakers, when there are [MaxSpeakers] of them, replace Voice. Each part is then one turn, and names its Speaker.
	Speakers []Speaker

	// Ceiling, when set, keeps a backend that chooses among providers from one with higher rates.
	Ceiling *Price

	// Sink receives the reply's media. When it is nil they are dropped.
	Sink Sink
}

// Sink opens the place for one medium of a reply. The adapter streams the
// decoded bytes into it and never holds them in memory. Its writers do not
// fail. The caller owns them, and discards those that [Reply.Media] does not
// name, which are drafts.
type Sink func() io.Writer

// Part is one piece of a prompt: Text, or a medium given as Data or by URI.
type Part struct {
	Text    string
	Speaker string // in a dialogue
	MIME    string
	// Data is only ever read with ReadAt, so parallel requests can share it.
	Data *io.SectionReader
	URI  string
	Role PartRole
	// Start and End clip a video. An End of zero is the video's own end.
	Start, End time.Duration
}

// PartRole says what an input image is for. The zero value is a plain reference.
type PartRole string

// The roles of the two images in a masked edit.
const (
	BaseImage PartRole = "base_image"
	Mask      PartRole = "mask"
)

// Reply is a model's answer. A refusal is a Reply too, since it is billed.
type Reply struct {
	Text  string
	Media []Media // finals only
	// Transcript comes from a model that [CanTranscribe]. Text then holds its words too.
	Transcript []Segment

	Usage        *Usage // nil when the reply had none
	ReportedCost *int64 // nano-dollars, when the backend states the cost itself
	ModelVersion string
	Tier         Tier // as reported, whatever was asked for
	// PromptBlocked is set when the model never ran, so that only the input can be billed.
	PromptBlocked bool
	// ImplausibleUsage is set when the reply's counts were dropped as impossible. Its cost is unknown.
	ImplausibleUsage bool

	Finish  Finish
	Reason  string // the API's own reason and explanation, unless Finish is Stopped
	Sources []Source
}

// DropImplausibleUsage forgets counts that no request to the model, which may be nil, could run up.
func (r *Reply) DropImplausibleUsage(m *Model) {
	// The bounds are generous: tools add to the input, and a video may pass the output limit.
	maxInput, maxOutput, maxSearches := int64(20_000_000), int64(1_000_000), int64(1000)
	if m != nil && m.MaxOutputTokens > 0 && !m.Can(CanGenerateVideo) {
		maxOutput = 4 * int64(m.MaxOutputTokens)
	}
	within := func(limit int64, counts ...int64) bool { return slices.Min(counts) >= 0 && slices.Max(counts) <= limit }
	if u := r.Usage; u != nil && (!within(maxInput, u.Input, u.InputAudio, u.Cached, u.CachedAudio) ||
		!within(maxOutput, u.Output, u.Thinking, u.OutputImage, u.OutputAudio, u.OutputVideo) || !within(maxSearches, u.SearchQueries)) {
		r.ImplausibleUsage = true
	}
	const leastPictureTokens = 100 // the smallest that Google sells is several times this
	hasPicture := slices.ContainsFunc(r.Media, func(m Media) bool { return strings.HasPrefix(m.MIME, "image/") })
	if u := r.Usage; u != nil && hasPicture && u.Output+u.OutputImage < leastPictureTokens {
		r.ImplausibleUsage = true
	}
	if r.ImplausibleUsage {
		r.Usage, r.ReportedCost = nil, nil
	}
}

// Media is a picture, sound or video that was streamed to the [Sink].
type Media struct {
	MIME string
	Slot int // the n-th writer that the Sink returned, from 0
}

// Finish says why a model stopped.
type Finish string

// The ways in which a reply ends.
const (
	Stopped   Finish = "stopped"
	Truncated Finish = "truncated"
	Blocked   Finish = "blocked"
	Other     Finish = "other"
)

// Source is a page that a grounded answer drew on.
type Source struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// Usage is what a request consumed. No token is counted in two fields.
type Usage struct {
	Input         int64 // uncached and not audio; includes tool use
	InputAudio    int64
	Cached        int64
	CachedAudio   int64
	Output        int64 // text
	Thinking      int64
	OutputImage   int64
	OutputAudio   int64
	OutputVideo   int64
	SearchQueries int64
}

// InputOnly returns the usage of a request that got no further than its prompt.
func (u Usage) InputOnly() Usage {
	return Usage{Input: u.Input, InputAudio: u.InputAudio, Cached: u.Cached, CachedAudio: u.CachedAudio}
}
