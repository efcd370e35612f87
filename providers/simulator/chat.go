package simulator

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// chatRequest is the body of OpenRouter's chat/completions. The real service
// ignores a field that it does not know; refusing one here shows up a misspelling.
type chatRequest struct {
	Model    string
	Messages []struct {
		Role    string
		Content stringOr[chatPart]
	}
	MaxTokens   int64 `json:"max_tokens"`
	Temperature float64
	Modalities  []string
	ImageConfig struct {
		AspectRatio string `json:"aspect_ratio"`
		ImageSize   string `json:"image_size"`
	} `json:"image_config"`
	ResponseFormat struct {
		Type       string
		JSONSchema struct {
			Name   string
			Strict bool
			Schema object
		} `json:"json_schema"`
	} `json:"response_format"`
	Reasoning struct{ Effort string }
	Plugins   []plugin
	Provider  struct {
		RequireParameters bool `json:"require_parameters"`
		// MaxPrice is in US dollars per million tokens.
		MaxPrice *struct {
			Prompt     float64 `json:",string"`
			Completion float64 `json:",string"`
		} `json:"max_price"`
	}
}

type plugin struct {
	ID  string
	PDF struct{ Engine string }
}

// searchResultTokens is what the web plugin adds to a prompt: five excerpts of up to 4,000 characters.
const searchResultTokens = 5000

type chatPart struct {
	Type, Text string
	ImageURL   struct{ URL string } `json:"image_url"`
	VideoURL   struct{ URL string } `json:"video_url"`
	InputAudio struct {
		Data   []byte
		Format string
	} `json:"input_audio"`
	File struct {
		Filename string
		FileData string `json:"file_data"`
	}
}

func (s *Simulator) chat(w http.ResponseWriter, r *http.Request) {
	var request chatRequest
	body, unreadable := readJSON(r, &request)
	o, malformed := request.order()
	o.Body = body
	s.serve(w, r, exchange{
		call:       o.Call,
		refusal:    cmp.Or(s.checkRouterKey(r), unreadable, malformed, s.resolveLinks(&o), o.check()),
		errorBody:  routerError,
		unroutable: func(b Behaviour) *apiError { return request.checkPrice(o, b) },
		work: func(call Call, b Behaviour) (object, int64) {
			o.Call = call
			a := s.answer(o, b)
			if !slices.Contains(request.Modalities, "image") {
				a.media = nil
			}
			if o.grounded && o.Model == ForeignModel { // it has no search of its own
				a.usage.Text += searchResultTokens
				a.cost = o.model.cost(a.usage)
			}
			a.cost *= max(b.Markup, 1)
			return a.chatReply(o, b), a.cost
		},
	})
}

// checkPrice refuses a request whose only provider charges more than it allows.
func (q *chatRequest) checkPrice(o order, b Behaviour) *apiError {
	most, asked := q.Provider.MaxPrice, o.model.ratesFor(o.inputUsage())
	perMillion := func(rate int64) float64 { return dollars(rate * max(b.Markup, 1) * 1e6) }
	if most != nil && (perMillion(asked.input) > most.Prompt || perMillion(asked.output) > most.Completion) {
		return notFound("No endpoints found that satisfy the max price for this request")
	}
	return nil
}

func (q *chatRequest) order() (order, *apiError) {
	o := order{
		Call: Call{
			Backend: OpenRouter, Model: q.Model, MaxOutputTokens: q.MaxTokens, Thinking: q.Reasoning.Effort,
			AspectRatio: q.ImageConfig.AspectRatio, ImageSize: strings.Replace(q.ImageConfig.ImageSize, "0.5K", "512", 1),
		},
		schema:   q.ResponseFormat.JSONSchema.Schema,
		grounded: slices.Contains(q.Plugins, plugin{ID: "web"}),
	}
	var refusal *apiError
	for _, message := range q.Messages {
		for _, p := range message.Content {
			if message.Role == "system" {
				o.System += p.Text
			} else {
				refusal = cmp.Or(refusal, p.addTo(&o))
			}
		}
	}
	all := routerModels()
	i := slices.IndexFunc(all, func(m model) bool { return m.id == q.Model })
	if i < 0 {
		return o, invalid("%s is not a valid model ID", q.Model)
	}
	switch o.model = all[i]; {
	case q.Temperature < 0 || q.Temperature > 2:
		refusal = invalid("Expected temperature to be at most 2, received %v", q.Temperature)
	case o.schema != nil && (q.ResponseFormat.Type != "json_schema" || q.ResponseFormat.JSONSchema.Name == ""):
		refusal = invalid("response_format.json_schema needs a name.")
	case slices.Contains(q.Modalities, "image") && o.model.kind != imageModel:
		refusal = notFound("No endpoints found that support the requested output modalities: %s", strings.Join(q.Modalities, ", "))
	case q.Model == ForeignModel && len(o.inputs) > 0:
		refusal = notFound("No endpoints found that support %s input", o.inputs[0].MIME)
	}
	return o, refusal
}

func (p chatPart) addTo(o *order) *apiError {
	var in input
	var formats string
	switch p.Type {
	case "text":
		o.addText(p.Text)
		return nil
	case "input_audio":
		in.MIME, in.Data = "audio/"+p.InputAudio.Format, p.InputAudio.Data
		formats = "audio/wav audio/mp3 audio/aiff audio/aac audio/ogg audio/flac audio/m4a"
	case "image_url":
		in.Media, formats = fromURL(p.ImageURL.URL, "image/jpeg"), "image/png image/jpeg image/webp"
	case "video_url":
		in.Media, formats = fromURL(p.VideoURL.URL, "video/mp4"), "video/mp4 video/mpeg video/mov video/webm"
	case "file":
		in.Media, formats = fromURL(p.File.FileData, "application/pdf"), "application/pdf"
	}
	if !slices.Contains(strings.Fields(formats), in.MIME) {
		return invalid("Invalid content part: type %q cannot hold %q.", p.Type, in.MIME)
	}
	o.addInput(in)
	return nil
}

// fromURL reads a data URL. Any other is taken to name a medium of the usual type.
func fromURL(address, usual string) Media {
	rest, inline := strings.CutPrefix(address, "data:")
	if !inline {
		return Media{MIME: usual, URI: address}
	}
	mime, encoded, _ := strings.Cut(rest, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return Media{}
	}
	return Media{MIME: mime, Data: data}
}

func (a answer) chatReply(o order, b Behaviour) object {
	message := object{"role": "assistant", "content": a.text, "refusal": nil}
	var images []object
	for _, data := range a.media {
		images = append(images, object{"type": "image_url", "image_url": object{"url": "data:" + mediaType(data) + ";base64," + base64.StdEncoding.EncodeToString(data)}})
	}
	if images != nil {
		message["images"] = images
	}
	if a.usage.Searches > 0 {
		message["annotations"] = []object{{"type": "url_citation", "url_citation": object{"url": SourceURL, "title": SourceTitle}}}
	}
	finish, native := "stop", "STOP"
	switch a.fault {
	case AnswerBlocked:
		finish, native, message["content"] = "content_filter", "SAFETY", nil
	case NoImage:
		native = "NO_IMAGE"
	case Truncated, Continuation:
		finish, native = "length", "MAX_TOKENS"
	}
	reply := object{
		"id": fmt.Sprintf("gen-simulated-%d", o.Number), "object": "chat.completion", "model": a.version,
		"choices": []object{{"index": 0, "finish_reason": finish, "native_finish_reason": native, "message": message}},
	}
	if u := a.usage; !b.NoUsage {
		reply["usage"] = object{
			"prompt_tokens": u.input(), "completion_tokens": u.output() + u.Thoughts, "total_tokens": u.input() + u.output() + u.Thoughts,
			"prompt_tokens_details":     object{"cached_tokens": u.Cached, "audio_tokens": u.Audio, "video_tokens": u.Video},
			"completion_tokens_details": object{"reasoning_tokens": u.Thoughts, "image_tokens": u.OutputImage},
			"cost":                      dollars(a.cost), "is_byok": false,
		}
	}
	return reply
}
