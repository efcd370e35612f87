package openrouter

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
)

// object is a JSON object in a request.
type object = map[string]any

// Takes reports whether OpenRouter reads media of a type.
func Takes(mime string) bool { return formatOf(mime) != "" }

// formatOf returns OpenRouter's name for a media type, or "" for one that it does not read.
func formatOf(mime string) string {
	switch {
	case !providers.OpenRouter.Descriptor().Reads(mime):
		return ""
	case mime == "audio/mpeg":
		return "mp3"
	case mime == "audio/mp4":
		return "m4a"
	case mime == "video/quicktime":
		return "video/mov"
	}
	return strings.TrimPrefix(mime, "audio/")
}

// checkRequest refuses what the API would silently leave out, and bill all the same.
func checkRequest(request providers.Request) error {
	lacks := func(what string) error {
		return providers.Errorf(providers.Unsupported, "The openrouter backend cannot %s. Use backend gemini.", what)
	}
	switch {
	case request.Output == providers.Audio:
		return lacks("make speech")
	case request.Upscale:
		return lacks("enlarge a picture")
	case request.Transcription != nil:
		return lacks("use the transcription model")
	case request.Tier != providers.Standard:
		return lacks("promise the economy price")
	case request.Transparent:
		return lacks("ask for a transparent background")
	}
	for _, p := range request.Parts {
		switch {
		case p.Role != "":
			return lacks("send a mask")
		case p.Start != 0 || p.End != 0:
			return lacks("clip a video")
		case p.Data != nil && !Takes(p.MIME):
			return lacks("read " + p.MIME)
		case p.URI != "" && (!strings.HasPrefix(p.URI, "https://") || !strings.HasPrefix(p.MIME, "video/")):
			return lacks("read that address")
		}
	}
	return nil
}

func (x *exchange) chatRequest(request providers.Request) object {
	var messages, parts []object
	if request.System != "" {
		messages = append(messages, object{"role": "system", "content": request.System})
	}
	for _, p := range request.Parts {
		if p.Text != "" || p.MIME != "" {
			parts = append(parts, x.part(p))
		}
	}
	body := object{"model": request.Model, "messages": append(messages, object{"role": "user", "content": parts})}
	if request.MaxOutputTokens > 0 {
		body["max_tokens"] = request.MaxOutputTokens
	}
	if request.Temperature != nil {
		body["temperature"] = *request.Temperature
	}
	if request.Thinking != "" {
		body["reasoning"] = object{"effort": request.Thinking}
	}
	if plugins := pluginsFor(request); len(plugins) > 0 {
		body["plugins"] = plugins
	}
	if routing := routingFor(request); len(routing) > 0 {
		body["provider"] = routing
	}
	if len(request.JSONSchema) > 0 {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": request.JSONSchema}}
	}
	if request.Output == providers.Image {
		body["modalities"] = []string{"image", "text"} // with text, a refusal explains itself
		body["image_config"] = struct {
			AspectRatio string `json:"aspect_ratio,omitempty"`
			ImageSize   string `json:"image_size,omitempty"`
		}{request.AspectRatio, strings.Replace(request.ImageSize, "512", "0.5K", 1)}
	}
	return body
}

func pluginsFor(request providers.Request) (plugins []object) {
	if request.Grounding {
		plugins = append(plugins, object{"id": "web"})
	}
	if slices.ContainsFunc(request.Parts, func(p providers.Part) bool { return p.MIME == "application/pdf" }) {
		// The fallback sends the document to another company, for a fee by the page that no hold covers.
		plugins = append(plugins, object{"id": "file-parser", "pdf": object{"engine": "native"}})
	}
	return plugins
}

// routingFor says which of a model's providers may serve the request.
func routingFor(request providers.Request) object {
	routing := object{}
	if len(request.JSONSchema) > 0 {
		routing["require_parameters"] = true // otherwise a provider may ignore the schema
	}
	if most := request.Ceiling; most != nil {
		// One nano-dollar more, since the listed rate may have been rounded down.
		perMillion := func(rate int64) string { return strconv.FormatFloat(float64(rate+1)/1e9, 'f', -1, 64) }
		routing["max_price"] = object{"prompt": perMillion(most.Input), "completion": perMillion(most.Output)}
	}
	return routing
}

func (x *exchange) part(p providers.Part) object {
	if p.MIME == "" {
		return object{"type": "text", "text": p.Text}
	}
	address, data := p.URI, ""
	if p.Data != nil {
		data = base64.StdEncoding.EncodeToString(x.splicer.Marker(p.Data))
		address = "data:" + formatOf(p.MIME) + ";base64," + data
	}
	switch medium, _, _ := strings.Cut(p.MIME, "/"); medium {
	case "audio":
		return object{"type": "input_audio", "input_audio": object{"data": data, "format": formatOf(p.MIME)}}
	case "image", "video":
		return object{"type": medium + "_url", medium + "_url": object{"url": address}}
	}
	return object{"type": "file", "file": object{"filename": "document.pdf", "file_data": address}} // the real name stays private
}
