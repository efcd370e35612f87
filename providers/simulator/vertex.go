package simulator

import (
	"cmp"
	"net/http"
	"strings"
)

// Project is the one Google Cloud project that may use Vertex AI.
const Project = "simulated-project"

func (s *Simulator) routeVertex() {
	for _, version := range []string{"/v1beta1", "/v1"} {
		s.routes.HandleFunc("POST "+version+"/projects/{project}/locations/{location}/publishers/google/models/{action}", s.vertexAction)
	}
	s.routes.HandleFunc("GET /v1beta1/publishers/google/models", guarded(checkBearer, googleError, listPublisherModels))
}

func checkBearer(r *http.Request) *apiError {
	switch {
	case r.Header.Get("X-Goog-Api-Key") != "":
		return unauthenticated("API keys are not supported by this API. Expected OAuth2 access token.").because("CREDENTIALS_MISSING")
	case r.Header.Get("Authorization") == "Bearer "+UserToken && r.PathValue("project") == "" && r.Header.Get("X-Goog-User-Project") == "":
		// A person's token names no project, and neither does this URL.
		return denied("The aiplatform.googleapis.com API requires a quota project, which is not set by default.").because("SERVICE_DISABLED")
	case r.Header.Get("Authorization") != "Bearer "+ServiceToken && r.Header.Get("Authorization") != "Bearer "+UserToken:
		return badToken()
	case cmp.Or(r.PathValue("project"), Project) != Project:
		return denied("Permission denied on resource project " + r.PathValue("project") + ".").because("CONSUMER_INVALID")
	}
	return nil
}

func (s *Simulator) vertexAction(w http.ResponseWriter, r *http.Request) {
	id, verb, _ := strings.Cut(r.PathValue("action"), ":")
	location := r.PathValue("location")
	m, ok := findModel(id)
	t := target{backend: Vertex, id: id, model: m, refusal: checkBearer(r)}
	if !ok || m.studioOnly || strings.HasSuffix(id, "-latest") || cmp.Or(m.location, location) != location {
		t.refusal = cmp.Or(t.refusal, notFound("Publisher Model `%s` was not found or your project does not have access to it.", resource(r, id)))
	}
	t.flex = r.Header.Get("X-Vertex-AI-LLM-Shared-Request-Type") == "flex"
	t.model.regional = location != "global"

	switch verb {
	case "predictLongRunning":
		s.startVeo(w, r, t)
	case "fetchPredictOperation":
		var request struct{ OperationName string }
		if _, unreadable := readJSON(r, &request); cmp.Or(t.refusal, unreadable) != nil {
			refuse(w, cmp.Or(t.refusal, unreadable))
			return
		}
		s.poll(w, r, request.OperationName, googleError)
	default:
		s.modelAction(w, r, verb, t)
	}
}

func resource(r *http.Request, id string) string {
	return "projects/" + r.PathValue("project") + "/locations/" + r.PathValue("location") + "/publishers/google/models/" + id
}

func listPublisherModels(w http.ResponseWriter, r *http.Request) {
	var all []object
	for _, m := range models() {
		if !m.studioOnly {
			all = append(all, object{"name": "publishers/google/models/" + m.id, "versionId": "default", "launchStage": "GA"})
		}
	}
	writePage(w, r, "publisherModels", all)
}

type veoRequest struct {
	Instances []struct {
		Prompt string
		Image  *struct {
			MimeType, GcsURI   string
			BytesBase64Encoded []byte
		}
	}
	Parameters struct {
		SampleCount, DurationSeconds int
		AspectRatio, Resolution      string
		GenerateAudio                *bool
	}
}

func (q *veoRequest) order(t target) (order, *apiError) {
	p := q.Parameters
	o := order{
		Call:  Call{Backend: Vertex, Model: t.id, AspectRatio: p.AspectRatio},
		model: t.model, seconds: cmp.Or(p.DurationSeconds, 8), resolution: cmp.Or(p.Resolution, "720p"),
	}
	switch {
	case t.model.kind != veoModel:
		return o, invalid("This model does not support predictLongRunning.")
	case len(q.Instances) != 1, p.SampleCount > 1:
		return o, invalid("The request must have exactly one instance and one sample.")
	}
	o.addText(q.Instances[0].Prompt)
	if image := q.Instances[0].Image; image != nil {
		o.addInput(input{Media: Media{MIME: image.MimeType, Data: image.BytesBase64Encoded, URI: image.GcsURI}})
		if image.MimeType != "image/jpeg" && image.MimeType != "image/png" {
			return o, invalid("Unsupported image MIME type: %s. Use image/jpeg or image/png.", image.MimeType)
		}
	}
	return o, nil
}

func (s *Simulator) startVeo(w http.ResponseWriter, r *http.Request, t target) {
	var request veoRequest
	body, unreadable := readJSON(r, &request)
	o, malformed := request.order(t)
	o.Body = body
	s.serve(w, r, exchange{
		call:      o.Call,
		refusal:   cmp.Or(t.refusal, unreadable, malformed, o.checkVideo()),
		errorBody: googleError,
		work: func(call Call, b Behaviour) (_ object, cost int64) {
			o.Call = call
			op := s.makeVideo(o, b)
			op.Name = resource(r, t.id) + "/operations/" + op.fileID
			op.running, op.finished = object{"name": op.Name}, object{"name": op.Name, "done": true}
			switch {
			case b.blocks():
				reason := cmp.Or(b.Text, "1 videos were filtered out because they violated Vertex AI's usage guidelines. You will not be charged for blocked videos.")
				op.finished["response"] = object{"raiMediaFilteredCount": 1, "raiMediaFilteredReasons": []string{reason}}
			case b.Fault == VideoFailed:
				op.finished["error"] = object{"code": 13, "message": cmp.Or(b.Text, "Internal error. Please try again later.")}
			default:
				op.finished["response"] = object{"raiMediaFilteredCount": 0, "videos": []object{{"mimeType": "video/mp4", "bytesBase64Encoded": op.Content}}}
				cost = o.model.sizes[o.resolution] * int64(o.seconds)
			}
			return s.addOperation(op), cost
		},
	})
}
