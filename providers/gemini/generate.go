package gemini

import (
	"context"
	"math"
	"strings"
	"time"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/wire"
)

// Generate sends one generateContent request.
func (c *Client) Generate(ctx context.Context, request providers.Request) (reply providers.Reply, err error) {
	x := &exchange{model: request.Model, paid: true, lifter: wire.Lifter{Sink: request.Sink, Fields: []wire.Field{
		{Path: "candidates.*.content.parts.*.inlineData.data"},
		// It can be as large as the picture, and only a later turn would need it.
		{Path: "candidates.*.content.parts.*.thoughtSignature", Kind: wire.Unused},
	}}}
	err = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) error {
		response, err := sdk.Models.GenerateContent(ctx, request.Model, x.contents(request.Parts, request.Style), c.configFor(request))
		if err == nil {
			reply, err = x.reply(response)
		}
		return err
	})
	return reply, err
}

// CountTokens measures a prompt at no cost.
func (c *Client) CountTokens(ctx context.Context, model string, parts []providers.Part) (total int64, err error) {
	x := &exchange{model: model}
	err = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) error {
		response, err := sdk.Models.CountTokens(ctx, model, x.contents(parts, ""), nil)
		if err == nil {
			total = int64(response.TotalTokens)
		}
		return err
	})
	return total, err
}

func (x *exchange) contents(parts []providers.Part, speechStyle string) []*genai.Content {
	content := &genai.Content{Role: genai.RoleUser}
	for _, p := range parts {
		part := &genai.Part{}
		switch {
		case p.Data != nil:
			part.InlineData = &genai.Blob{MIMEType: p.MIME, Data: x.splicer.Marker(p.Data)}
		case p.URI != "":
			part.FileData = &genai.FileData{MIMEType: p.MIME, FileURI: p.URI}
		case p.Text == "":
			continue // the API refuses an empty part
		case speechStyle != "":
			part.Text, part.SpeechMetadata = p.Text, &genai.SpeechMetadata{Style: speechStyle}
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
	config := &genai.GenerateContentConfig{
		MaxOutputTokens:       int32(min(request.MaxOutputTokens, math.MaxInt32)),
		AutomaticContinuation: new(false), // each hop would be a billed request that no hold covers
	}
	if !c.onVertex() {
		config.Store = new(false)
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
		config.HTTPOptions = &genai.HTTPOptions{ExtraBody: map[string]any{"generationConfig": map[string]any{"responseJsonSchema": request.JSONSchema}}}
	}
	switch request.Output {
	case providers.Image:
		config.ResponseModalities = []string{"TEXT", "IMAGE"} // with text, a refusal explains itself
		image := genai.ImageConfig{AspectRatio: request.AspectRatio, ImageSize: request.ImageSize}
		if known, _ := c.catalogue.Find(request.Model); len(known.ImageSizes()) == 1 {
			image.ImageSize = "" // a model with one size may refuse to be told it
		}
		if request.Transparent {
			image.Background = genai.BackgroundTransparent
		}
		if image != (genai.ImageConfig{}) {
			config.ImageConfig = &image
		}
	case providers.Audio:
		config.ResponseModalities = []string{"AUDIO"}
		if request.Voice != "" {
			config.SpeechConfig = &genai.SpeechConfig{VoiceConfig: &genai.VoiceConfig{Voice: request.Voice}}
		}
	}
	return config
}
