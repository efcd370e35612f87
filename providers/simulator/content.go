package simulator

import (
	"cmp"
	"fmt"
	"net/http"
)

// target is the model that a URL names.
type target struct {
	backend, id string
	model       model
	flex        bool      // asked for by header
	refusal     *apiError // of the credential or the id
}

// modelAction serves the verbs that AI Studio and Vertex share.
func (s *Simulator) modelAction(w http.ResponseWriter, r *http.Request, verb string, t target) {
	var request contentRequest
	body, unreadable := readJSON(r, &request)
	o, malformed := request.order(t)
	o.Body = body
	refusal := cmp.Or(t.refusal, unreadable, malformed, s.resolveLinks(&o))

	switch verb {
	case "generateContent":
		s.serve(w, r, exchange{
			call:      o.Call,
			refusal:   cmp.Or(refusal, request.GenerationConfig.check(t.model, t.backend), o.check()),
			errorBody: googleError,
			work: func(call Call, b Behaviour) (object, int64) {
				o.Call = call
				a := s.answer(o, b)
				return a.contentReply(o, b), a.cost
			},
		})
	case "countTokens":
		if refusal != nil {
			refuse(w, refusal)
			return
		}
		writeJSON(w, http.StatusOK, object{"totalTokens": o.inputUsage().input()})
	default:
		refuse(w, notFound("Method %s is not supported for %s.", verb, t.id))
	}
}

func (a answer) contentReply(o order, b Behaviour) object {
	reply := object{"modelVersion": a.version, "responseId": fmt.Sprintf("simulated-%d", o.Number)}
	if !b.NoUsage {
		reply["usageMetadata"] = a.usageMetadata(o)
	}
	if a.fault == Screened {
		reply["promptFeedback"], reply["usageMetadata"] = object{"blockReason": "MODEL_ARMOR"}, object{"trafficType": "ON_DEMAND"}
		return reply
	}
	if a.fault == PromptBlocked {
		reply["promptFeedback"] = object{"blockReason": "PROHIBITED_CONTENT"}
		return reply
	}

	content := object{"role": "model"}
	if parts := a.parts(); parts != nil || a.fault == NoImage {
		content["parts"] = parts
	}
	candidate := object{"finishReason": "STOP", "content": content}
	if o.Backend == Gemini {
		candidate["index"] = 0
	}
	switch a.fault {
	case AnswerBlocked:
		candidate["content"] = object{}
		candidate["finishReason"] = "SAFETY"
		if o.model.kind == imageModel {
			delete(candidate, "content")
			candidate["finishReason"] = "IMAGE_SAFETY"
		}
		candidate["finishMessage"] = cmp.Or(b.Text, "The output was filtered out because it violated the usage policy. Try rephrasing the prompt.")
	case NoImage:
		candidate["finishReason"] = "NO_IMAGE"
		candidate["finishMessage"] = cmp.Or(b.Text, "The model could not generate the image based on the prompt provided.")
	case Truncated:
		candidate["finishReason"] = "MAX_TOKENS"
	case Continuation:
		candidate["finishReason"] = "CONTINUATION"
		candidate["continuationToken"] = []byte("more")
	}
	if a.usage.Searches > 0 {
		candidate["groundingMetadata"] = groundingMetadata(a.usage.Searches)
	}
	reply["candidates"] = []object{candidate}
	return reply
}

func (a answer) parts() []object {
	inline := func(data []byte) object { return object{"mimeType": mediaType(data), "data": data} }
	var parts []object
	if a.draft != nil {
		parts = append(parts, object{"thought": true, "text": "Sketching the composition."}, object{"thought": true, "inlineData": inline(a.draft)})
	}
	if a.text != "" {
		parts = append(parts, object{"text": a.text})
	}
	for _, segment := range a.transcript {
		parts = append(parts, object{"audioTranscription": segment})
	}
	for _, data := range a.media {
		parts = append(parts, object{"inlineData": inline(data), "thoughtSignature": []byte("simulated")})
	}
	return parts
}

// The one page that every grounded answer cites.
const (
	SourceTitle = "example.com"
	SourceURL   = "https://example.com/simulated-source"
)

func groundingMetadata(searches int64) object {
	var queries []string
	for i := range searches {
		queries = append(queries, fmt.Sprintf("simulated query %d", i+1))
	}
	return object{
		"webSearchQueries": queries,
		"groundingChunks":  []object{{"web": object{"title": SourceTitle, "uri": SourceURL}}},
	}
}

func (a answer) usageMetadata(o order) object {
	u := a.usage
	metadata := object{
		"promptTokenCount": u.input(),
		"totalTokenCount":  u.input() + u.output() + u.Thoughts,
	}
	switch {
	case o.Backend == Vertex && a.tier == "flex":
		metadata["trafficType"] = "ON_DEMAND_FLEX"
	case o.Backend == Vertex:
		metadata["trafficType"] = "ON_DEMAND"
	case a.tier != "batch":
		metadata["serviceTier"] = cmp.Or(a.tier, "standard")
	}
	count := func(field string, tokens int64) {
		if tokens > 0 {
			metadata[field] = tokens
		}
	}
	detail := func(field, modality string, tokens int64) {
		if tokens > 0 {
			details, _ := metadata[field].([]object)
			metadata[field] = append(details, object{"modality": modality, "tokenCount": tokens})
		}
	}
	count("cachedContentTokenCount", u.Cached)
	count("thoughtsTokenCount", u.Thoughts)
	count("candidatesTokenCount", u.output())
	if a.fault == AnswerBlocked && o.model.kind == imageModel && u.output() == 0 {
		// A blocked picture repeats its thoughts here; the total counts them once.
		count("candidatesTokenCount", u.Thoughts)
	}
	detail("promptTokensDetails", "TEXT", u.Text+u.Cached)
	detail("promptTokensDetails", "IMAGE", u.Image)
	detail("promptTokensDetails", "AUDIO", u.Audio)
	detail("promptTokensDetails", "VIDEO", u.Video)
	detail("promptTokensDetails", "DOCUMENT", u.Document)
	detail("cacheTokensDetails", "TEXT", u.Cached)
	if o.Backend == Vertex {
		detail("candidatesTokensDetails", "TEXT", u.OutputText)
	}
	detail("candidatesTokensDetails", "IMAGE", u.OutputImage)
	detail("candidatesTokensDetails", "AUDIO", u.OutputAudio)
	return metadata
}
