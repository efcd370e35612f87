package gemini

import (
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/providers"
)

func TestUploadStaysUnderTheBaseURL(t *testing.T) {
	api := newRecorder(t, func(w http.ResponseWriter, r *http.Request) {
		switch command := r.Header.Get("X-Goog-Upload-Command"); {
		case r.URL.Path != "/proxy/upload/v1beta/files":
			http.NotFound(w, r)
		case command == "start":
			w.Header().Set("X-Goog-Upload-Url", "http://127.0.0.1:1/upload/v1beta/files?upload_id=1")
		case command == "upload":
			w.Header().Set("X-Goog-Upload-Status", "active")
		default:
			w.Header().Set("X-Goog-Upload-Status", "final")
			fmt.Fprint(w, `{"file":{"name":"files/a","uri":"u","mimeType":"video/mp4","sizeBytes":"1","state":"PROCESSING"}}`)
		}
	})
	c := studio(t, api.URL+"/proxy/")
	var sent int64
	file, err := c.Upload(t.Context(), section(strings.Repeat("x", 8<<20)+"end"), "video/mp4", func(n int64) { sent = n })
	if _, body := api.last(); err != nil || body != "end" || sent < 8<<20 ||
		file != (providers.RemoteFile{Name: "files/a", URI: "u", MIME: "video/mp4", State: providers.FileProcessing}) {
		t.Errorf("got %+v after %d bytes (%v)", file, sent, err)
	}
	if _, err := c.Upload(t.Context(), io.NewSectionReader(strings.NewReader("cut"), 0, 9), "video/mp4", nil); failureOf(t, err).Kind != providers.BadRequest {
		t.Errorf("a cut file: %v", err)
	}
	if _, err := c.File(t.Context(), "files/a"); failureOf(t, err).Kind != providers.FileGone {
		t.Errorf("a missing file: %v", err)
	}
}

func TestAFailedUploadKeepsItsKindAndIsFree(t *testing.T) {
	for kind, handler := range map[providers.ErrorKind]http.HandlerFunc{
		providers.BadCredential: answer(401, "{}"),
		providers.Failed: func(w http.ResponseWriter, _ *http.Request) { // a final reply without its file
			w.Header().Set("X-Goog-Upload-Url", "/upload")
			w.Header().Set("X-Goog-Upload-Status", "final")
		},
	} {
		_, err := studio(t, newRecorder(t, handler).URL).Upload(t.Context(), section("x"), "audio/wav", nil)
		if f := failureOf(t, err); f.Kind != kind || f.MaybeBilled {
			t.Errorf("%#v, want %s", f, kind)
		}
	}
}

func videoRequest(model string) providers.VideoRequest {
	return providers.VideoRequest{Model: model, Prompt: "a cat", Seconds: 4, AspectRatio: "9:16", Resolution: "720p",
		Images: []providers.Part{{MIME: "image/png", Data: section("frame")}}}
}

func TestOmniVideo(t *testing.T) {
	const completed = `{"id":"v1","status":"completed","steps":[{"type":"model_output","content":[{"type":"video","mime_type":"video/mp4","uri":"https://files.example/v1beta/files/abc:download?alt=media"}]}],
		"usage":{"total_input_tokens":9,"total_output_tokens":120,"total_thought_tokens":5,"output_tokens_by_modality":[{"modality":"video","tokens":100}]}}`
	storage := newRecorder(t, answer(200, "\x00the video"))
	script := make(chan http.HandlerFunc, 9)
	api := newRecorder(t, func(w http.ResponseWriter, r *http.Request) { (<-script)(w, r) })
	c := studio(t, api.URL)
	var media slots
	poll := func(answers ...http.HandlerFunc) (providers.Reply, bool, error) {
		for _, a := range answers {
			script <- a
		}
		return c.PollVideo(t.Context(), "omni", "v1", media.open)
	}

	script <- answer(200, `{"id":"v1","status":"in_progress"}`)
	if operation, err := c.StartVideo(t.Context(), videoRequest("omni")); operation != "v1" || err != nil {
		t.Fatal(operation, err)
	}
	_, body := api.last()
	sameJSON(t, body, `{"model":"omni","background":true,"store":true,
		"input":[{"type":"image","mime_type":"image/png","data":"ZnJhbWU="},{"type":"text","text":"a cat"}],
		"response_format":{"type":"video","aspect_ratio":"9:16","resolution":"720p","duration":"4s","delivery":"uri"}}`)

	if _, done, err := poll(answer(200, `{"id":"v1","status":"queued"}`)); done || err != nil {
		t.Errorf("queued: %v, %v", done, err)
	}
	if _, done, err := poll(answer(200, completed), answer(503, "busy")); done || err == nil || len(media) != 0 {
		t.Errorf("a failed download: %v, %v, %d media", done, err, len(media))
	}
	reply, done, err := poll(answer(200, completed), http.RedirectHandler(storage.URL, http.StatusFound).ServeHTTP)
	want := providers.Reply{Finish: providers.Stopped, Media: []providers.Media{{MIME: "video/mp4"}},
		Usage: &providers.Usage{Input: 9, Output: 20, Thinking: 5, OutputVideo: 100}}
	if !done || err != nil || !reflect.DeepEqual(reply, want) || media[0].String() != "\x00the video" {
		t.Fatalf("got %+v, %v, %v", reply, done, err)
	}
	if download, _ := api.last(); download.RequestURI != "/v1beta/files/abc:download?alt=media" {
		t.Errorf("downloaded %s", download.RequestURI)
	}
	if redirected, _ := storage.last(); redirected.Header.Get("X-Goog-Api-Key") != "" {
		t.Error("the key followed a redirect")
	}
	if reply, done, _ := poll(answer(200, `{"id":"v1","status":"failed","errors":[{"message":"Blocked for safety."}]}`)); !done || reply.Finish != providers.Blocked {
		t.Errorf("blocked: %+v", reply)
	}
	if _, done, err := poll(answer(404, `{"error":{"code":"not_found","message":"Not found."}}`)); !done || !failureOf(t, err).MaybeBilled {
		t.Errorf("gone: %v, %v", done, err)
	}
}

func TestVeoVideo(t *testing.T) {
	onMachine(t, tokenReply("token"))
	const model = "veo-3.1-fast-generate-001"
	const resource = "projects/p/locations/us-central1/publishers/google/models/" + model
	script := make(chan string, 1)
	api := newRecorder(t, func(w http.ResponseWriter, r *http.Request) { answer(200, <-script)(w, r) })
	c := vertex(t, Config{BaseURL: api.URL, Project: "p"})

	script <- `{"name":"` + resource + `/operations/1"}`
	operation, err := c.StartVideo(t.Context(), videoRequest(model))
	sent, body := api.last()
	if err != nil || sent.URL.Path != "/v1beta1/"+resource+":predictLongRunning" {
		t.Fatal(sent.URL, err)
	}
	sameJSON(t, body, `{"instances":[{"prompt":"a cat","image":{"mimeType":"image/png","bytesBase64Encoded":"ZnJhbWU="}}],
		"parameters":{"sampleCount":1,"durationSeconds":4,"aspectRatio":"9:16","resolution":"720p","generateAudio":true}}`)

	for body, want := range map[string]providers.Reply{
		`{}`: {},
		`{"done":true,"response":{"videos":[{"mimeType":"video/mp4","bytesBase64Encoded":"bXA0"}]}}`: {
			Finish: providers.Stopped, Media: []providers.Media{{MIME: "video/mp4"}}},
		`{"done":true,"response":{"raiMediaFilteredCount":1,"raiMediaFilteredReasons":["No."]}}`: {
			Finish: providers.Blocked, Reason: "FILTERED: No.", Usage: &providers.Usage{}},
		`{"done":true,"error":{"code":13,"message":"Internal."}}`: {Finish: providers.Other, Reason: "FAILED: Internal.", Usage: &providers.Usage{}},
	} {
		script <- body
		var media slots
		reply, done, err := c.PollVideo(t.Context(), model, operation, media.open)
		if err != nil || done != (want.Finish != "") || !reflect.DeepEqual(reply, want) || len(media) > 0 && media[0].String() != "mp4" {
			t.Errorf("%s: got %+v, %v, %v", body, reply, done, err)
		}
	}
}
