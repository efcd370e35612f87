package simulator

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"time"
)

// interactionRequest is the body of a request for a video, the only kind of interaction served.
type interactionRequest struct {
	Model                     string
	Input                     stringOr[interactionContent]
	Background, Store, Stream bool
	ResponseFormat            struct {
		Type, Resolution, Duration, Delivery string
		AspectRatio                          string `json:"aspect_ratio"`
	} `json:"response_format"`
}

type interactionContent struct {
	Type, Text, URI string
	MimeType        string `json:"mime_type"`
	Data            []byte
}

func (s *Simulator) routeInteractions() {
	keyed := func(next http.HandlerFunc) http.HandlerFunc {
		return guarded(s.checkInteractionKey, interactionError, next)
	}
	s.routes.HandleFunc("POST /v1beta/interactions", s.createInteraction)
	s.routes.HandleFunc("GET /v1beta/interactions/{id}", keyed(func(w http.ResponseWriter, r *http.Request) {
		if refusal := (Behaviour{Fault: s.options.PollRefusal}).failure(Call{}, s.options.Key); refusal != nil {
			writeJSON(w, refusal.code, interactionError(refusal))
			return
		}
		s.poll(w, r, r.PathValue("id"), interactionError)
	}))
	s.routes.HandleFunc("POST /v1beta/interactions/{id}/cancel", keyed(s.cancelInteraction))
}

// interactionError words the code as a string, which only this API does.
func interactionError(e *apiError) object {
	code := cmp.Or(map[string]string{
		"INVALID_ARGUMENT": "invalid_request", "UNAUTHENTICATED": "authentication", "RESOURCE_EXHAUSTED": "rate_limit_exceeded",
		"INTERNAL": "api_error", "UNAVAILABLE": "service_unavailable",
	}[e.status], strings.ToLower(e.status))
	if bytes.Contains(encode(e.details), []byte("PerDay")) {
		code = "quota_exceeded"
	}
	return object{"error": object{"code": code, "message": e.message}}
}

func (s *Simulator) checkInteractionKey(r *http.Request) *apiError {
	if e := s.checkKey(r); e != nil {
		return unauthenticated(e.message)
	}
	return nil
}

func (s *Simulator) createInteraction(w http.ResponseWriter, r *http.Request) {
	var request interactionRequest
	body, unreadable := readJSON(r, &request)
	m, missing := studioModel(r, request.Model)
	o, malformed := request.order(m)
	o.Body = body
	s.serve(w, r, exchange{
		call:      o.Call,
		refusal:   cmp.Or(s.checkInteractionKey(r), unreadable, missing, malformed, s.resolveLinks(&o), o.checkVideo()),
		errorBody: interactionError,
		work: func(call Call, b Behaviour) (object, int64) {
			o.Call = call
			op := s.makeVideo(o, b)
			op.Name = "v1_" + op.fileID
			video := object{"type": "video", "mime_type": "video/mp4"}
			if request.ResponseFormat.Delivery == "uri" {
				video["uri"] = origin(r) + "/v1beta/files/" + op.fileID + ":download?alt=media"
			} else {
				video["data"] = op.Content
			}
			cost := op.setInteractionReplies(o, video)
			if running := s.addOperation(op); request.Background {
				return running, cost
			}
			return op.finished, cost
		},
	})
}

func (q *interactionRequest) order(m model) (order, *apiError) {
	format := q.ResponseFormat
	length, readable := parseSeconds(cmp.Or(format.Duration, "10s"))
	o := order{
		Call:  Call{Backend: Gemini, Model: q.Model, AspectRatio: format.AspectRatio},
		model: m, seconds: int(length / time.Second), resolution: cmp.Or(format.Resolution, "720p"),
	}
	for _, c := range q.Input {
		if c.Type == "text" {
			o.addText(c.Text)
		} else {
			o.addInput(input{Media: Media{MIME: c.MimeType, Data: c.Data, URI: c.URI}})
		}
	}
	switch {
	case m.kind != omniModel, format.Type != "video":
		return o, invalid("This model does not make the response format that was asked for.")
	case !readable:
		return o, invalid("Invalid value at 'response_format.duration'.")
	case q.Background && !q.Store:
		return o, invalid("store must be true when background is true.")
	}
	return o, nil
}

// setInteractionReplies sets the operation's replies and returns its price.
func (op *operation) setInteractionReplies(o order, video object) int64 {
	b, u := op.behaviour, o.inputUsage()
	op.running = object{"id": op.Name, "object": "interaction", "model": o.model.id, "status": "in_progress"}
	op.finished = object{"id": op.Name, "object": "interaction", "model": o.model.id, "service_tier": "standard", "status": "failed"}
	switch {
	case b.blocks():
		op.finished["errors"] = []object{{"code": "safety", "message": cmp.Or(b.Text, "The video was blocked by the safety filters.")}}
	case b.Fault == VideoFailed:
		op.finished["errors"] = []object{{"code": "internal", "message": cmp.Or(b.Text, "Video generation failed. Please try again.")}}
	default:
		u.Thoughts, u.OutputVideo = 120, o.model.sizes[o.resolution]*int64(o.seconds)
		op.finished["status"] = "completed"
		op.finished["steps"] = []object{
			{"type": "user_input", "content": o.echo()}, {"type": "thought", "signature": []byte("simulated")}, {"type": "model_output", "content": []object{video}},
		}
	}
	u = *cmp.Or(b.Usage, &u)
	if !b.NoUsage {
		op.finished["usage"] = object{
			"total_input_tokens": u.input(), "total_cached_tokens": u.Cached, "total_thought_tokens": u.Thoughts,
			"total_output_tokens": u.output(), "total_tokens": u.input() + u.output() + u.Thoughts,
			"output_tokens_by_modality": []object{{"modality": "video", "tokens": u.OutputVideo}},
		}
	}
	return o.model.cost(u)
}

// echo is the input, which an interaction repeats before its output.
func (o *order) echo() []object {
	contents := []object{{"type": "text", "text": o.Prompt}}
	for _, m := range o.Media {
		contents = append(contents, object{"type": "image", "mime_type": m.MIME, "data": m.Data})
	}
	return contents
}

// cancelInteraction leaves the bill as it was: Google does not say that it refunds anything.
func (s *Simulator) cancelInteraction(w http.ResponseWriter, r *http.Request) {
	op, ok := s.updateOperation(r.PathValue("id"), func(op *operation) {
		if !isOpen(op.behaviour.Until) {
			op.Cancelled, op.finished = true, object{"id": op.Name, "status": "cancelled"}
		}
	})
	switch {
	case !ok:
		writeJSON(w, http.StatusNotFound, interactionError(notFound("Requested entity was not found.")))
	case !op.Cancelled:
		writeJSON(w, http.StatusBadRequest, interactionError(failedPrecondition("Only an interaction that is still running can be cancelled.")))
	default:
		writeJSON(w, http.StatusOK, op.finished)
	}
}
