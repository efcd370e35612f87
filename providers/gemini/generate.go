package gemini

import (
	"context"
	"math"
	"net/http"
	"strings"
	"time"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/wire"
)

// Generate sends one generateContent request.
func (c *Client) Generate(ctx context.Context, request providers.Request) (reply providers.Reply, err error) {
	x := &exchange{model: request.Model, paid: true, lifter: wire.Lifter{
		Sink: request.Sink, Fields: replyFields("", wire.Base64), MaxBytes: wire.MaxReplyBytes(request.ImageSize),
	}}
	err = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) error {
		response, err := sdk.Models.GenerateContent(ctx, request.Model, x.contents(request), c.configFor(request))
		if err == nil {
			reply, err = x.reply(response)
		}
		return err
	})
	known, _ := c.catalogue.Find(request.Model)
	reply.DropImplausibleUsage(known)
	return reply, err
}

// replyFields returns the large strings of a generateContent reply that lies at path.
func replyFields(path string, media wire.FieldKind) []wire.Field {
	return []wire.Field{
		{Path: path + "candidates.*.content.parts.*.inlineData.data", Kind: media},
		// It can be as large as the picture, and only a later turn would need it.
		{Path: path + "candidates.*.content.parts.*.thoughtSignature", Kind: wire.Unused},
	}
}

// CountTokens measures a prompt at no cost.
func (c *Client) CountTokens(ctx context.Context, model string, parts []providers.Part) (total int64, err error) {
	x := &exchange{model: model}
	err = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) error {
		response, err := sdk.Models.CountTokens(ctx, model, x.contents(providers.Request{Parts: parts}), nil)
		if err == nil {
			total = int64(response.TotalTokens)
		}
		return err
	})
	return total, err
}

func (x *exchange) contents(request providers.Request) []*genai.Content {
	content := &genai.Content{Role: genai.RoleUser}
	for _, p := range request.Parts {
		part := &genai.Part{}
		switch {
		case p.Data != nil:
			part.InlineData = &genai.Blob{MIMEType: p.MIME, Data: x.splicer.Marker(p.Data)}
		case p.URI != "":
			part.FileData = &genai.FileData{MIMEType: p.MIME, FileURI: p.URI}
		case p.Text == "":
			continue // the API refuses an empty part
		case request.Style != "", p.Speaker != "":
			part.Text, part.SpeechMetadata = p.Text, &genai.SpeechMetadata{Speaker: p.Speaker, Style: request.Style}
		default:
			part.Text = p.Text
		}
		if p.Start != 0 || p.End != 0 { // the SDK rounds to seconds; round outwards, so that no clip is empty
			part.VideoMetadata = &genai.VideoMetadata{StartOffset: p.Start.Truncate(time.Second), EndOffset: (p.End + time.Second - 1).Truncate(time.Second)}
		}
		if p.Role != "" {
			part.ImageMetadata = &genai.ImageMetadata{ReferenceType: genai.ImageReferenceType(strings.ToUpper(string(p.Role)))}
		}
		content.Parts = append(content.Parts, part)
	}
	return []*genai.Content{content}
}

func (c *Client) configFor(request providers.Request) *genai.GenerateContentConfig {
	known, _ := c.catalogue.Find(request.Model)
	config := &genai.GenerateContentConfig{
		HTTPOptions:           &genai.HTTPOptions{},
		MaxOutputTokens:       int32(min(request.MaxOutputTokens, math.MaxInt32)),
		AutomaticContinuation: new(false), // each hop would be a billed request that no hold covers
	}
	if !c.onVertex() {
		config.Store = new(false)
		if known != nil && known.CacheWritesBilledFrom != "" { // no reply counts them, so no ledger could
			config.CacheControl = &genai.RequestCacheControl{Mode: genai.RequestCacheControlModeOff}
		}
	}
	switch {
	case request.Tier != providers.Flex:
	case c.onVertex(): // "shared" keeps the request off any provisioned throughput
		config.HTTPOptions.Headers = http.Header{"X-Vertex-Ai-Llm-Request-Type": {"shared"}, "X-Vertex-Ai-Llm-Shared-Request-Type": {"flex"}}
	default:
		config.ServiceTier = genai.ServiceTierFlex
	}
	if request.Thinking != "" {
		config.ThinkingConfig = &genai.ThinkingConfig{ThinkingLevel: genai.ThinkingLevel(strings.ToUpper(string(request.Thinking)))}
	}
	if t := request.Transcription; t != nil {
		config.AudioTranscriptionConfig = &genai.AudioTranscriptionConfig{Diarization: &t.Speakers, WordTimestamp: &t.WordTimes}
	}
	if request.System != "" {
		config.SystemInstruction = &genai.Content{Parts: []*genai.Part{{Text: request.System}}}
	}
	if request.Temperature != nil {
		config.Temperature = new(float32(*request.Temperature))
	}
	if request.Grounding {
		config.Tools = []*genai.Tool{{GoogleSearch: &genai.GoogleSearch{}}}
	}
	if len(request.JSONSchema) > 0 {
		// The SDK's own field would sort the properties, and the model answers in their order.
		config.ResponseMIMEType = "application/json"
		config.HTTPOptions.ExtraBody = map[string]any{"generationConfig": map[string]any{"responseJsonSchema": request.JSONSchema}}
	}
	switch request.Output {
	case providers.Image:
		config.ResponseModalities = []string{"TEXT", "IMAGE"} // with text, a refusal explains itself
		config.ImageConfig = imageConfig(request, known)
	case providers.Audio:
		config.ResponseModalities, config.SpeechConfig = []string{"AUDIO"}, speechConfig(request)
	}
	return config
}

func imageConfig(request providers.Request, known *providers.Model) *genai.ImageConfig {
	image := genai.ImageConfig{AspectRatio: request.AspectRatio, ImageSize: request.ImageSize}
	if len(known.ImageSizes()) == 1 {
		image.ImageSize = "" // a model with one size may refuse to be told it
	}
	if request.Transparent {
		image.Background = genai.BackgroundTransparent
	}
	if request.Upscale {
		image.Task = genai.ImageTaskUpscale
	}
	if image == (genai.ImageConfig{}) {
		return nil
	}
	return &image
}

func speechConfig(request providers.Request) *genai.SpeechConfig {
	if len(request.Speakers) > 0 {
		cast := &genai.MultiSpeakerVoiceConfig{}
		for _, speaker := range request.Speakers {
			cast.SpeakerVoiceConfigs = append(cast.SpeakerVoiceConfigs, &genai.SpeakerVoiceConfig{
				Speaker:     speaker.Name,
				VoiceConfig: &genai.VoiceConfig{PrebuiltVoiceConfig: &genai.PrebuiltVoiceConfig{VoiceName: speaker.Voice}},
			})
		}
		return &genai.SpeechConfig{MultiSpeakerVoiceConfig: cast}
	}
	if request.Voice == "" {
		return nil
	}
	return &genai.SpeechConfig{VoiceConfig: &genai.VoiceConfig{Voice: request.Voice}}
}
