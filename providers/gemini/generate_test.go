package gemini

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
)

const testKey = "AQ.test-key/0123456789"

// recorder is a server that answers as it is told and keeps what it was sent.
type recorder struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
}

func newRecorder(t *testing.T, handler http.HandlerFunc) *recorder {
	w := &recorder{}
	w.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		w.requests, w.bodies = append(w.requests, r), append(w.bodies, string(body))
		w.mu.Unlock()
		handler(out, r)
	}))
	t.Cleanup(w.Close)
	return w
}

func (w *recorder) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.requests)
}

func (w *recorder) last() (*http.Request, string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.requests[len(w.requests)-1], w.bodies[len(w.bodies)-1]
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func newClient(t *testing.T, config Config) *Client {
	t.Helper()
	c, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.network.CloseIdleConnections)
	return c
}

func studio(t *testing.T, baseURL string) *Client {
	return newClient(t, Config{APIKey: testKey, BaseURL: baseURL})
}

func hello() providers.Request {
	return providers.Request{Model: "gemini-3.8-flash", Parts: []providers.Part{{Text: "hi"}}}
}

func section(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

// slots is a Sink in memory.
type slots []*bytes.Buffer

func (s *slots) open() io.Writer {
	*s = append(*s, new(bytes.Buffer))
	return (*s)[len(*s)-1]
}

func failureOf(t *testing.T, err error) *providers.Error {
	t.Helper()
	failure, ok := errors.AsType[*providers.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *providers.Error", err)
	}
	return failure
}

func sameJSON(t *testing.T, got, want string) {
	t.Helper()
	var a, b any
	if err := errors.Join(json.Unmarshal([]byte(got), &a), json.Unmarshal([]byte(want), &b)); err != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("sent %s\nwant %s (%v)", got, want, err)
	}
}

const okReply = `{"candidates":[{"content":{"parts":[{"text":"ok"}]},"finishReason":"STOP"}]}`

func TestEveryArgumentReachesTheWire(t *testing.T) {
	t.Setenv("GOOGLE_API_KEY", "another key")
	t.Setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
	t.Setenv("GOOGLE_GENAI_API_VERSION", "v1")
	const schema = `{"properties":{"why":{},"answer":{}}}`
	for want, request := range map[string]providers.Request{
		`{"store":false,"systemInstruction":{"role":"user","parts":[{"text":"be brief"}]},"tools":[{"googleSearch":{}}],
		"generationConfig":{"maxOutputTokens":9,"temperature":0,"responseMimeType":"application/json","responseJsonSchema":` + schema + `},
		"contents":[{"role":"user","parts":[{"fileData":{"fileUri":"https://youtu.be/x"},"videoMetadata":{"startOffset":"1s","endOffset":"3s"}}]}]}`: {
			System: "be brief", Grounding: true, MaxOutputTokens: 9, Temperature: new(0.0), JSONSchema: json.RawMessage(schema),
			Parts: []providers.Part{{URI: "https://youtu.be/x", Start: 1900 * time.Millisecond, End: 2100 * time.Millisecond}, {}},
		},
		`{"store":false,"generationConfig":{"responseModalities":["TEXT","IMAGE"],"imageConfig":{"aspectRatio":"4:5","imageSize":"2K","background":"TRANSPARENT"}},
		"contents":[{"role":"user","parts":[{"inlineData":{"mimeType":"image/png","data":"YmFzZQ=="},"imageMetadata":{"referenceType":"BASE_IMAGE"}},
		{"inlineData":{"mimeType":"image/png","data":"bWFzaw=="},"imageMetadata":{"referenceType":"MASK"}}]}]}`: {
			Output: providers.Image, AspectRatio: "4:5", ImageSize: "2K", Transparent: true, Parts: []providers.Part{
				{MIME: "image/png", Data: section("base"), Role: providers.BaseImage}, {MIME: "image/png", Data: section("mask"), Role: providers.Mask},
			},
		},
		`{"store":false,"generationConfig":{"responseModalities":["AUDIO"],"speechConfig":{"voiceConfig":{"voice":"Kore"}}},
		"contents":[{"role":"user","parts":[{"text":"hi","speechMetadata":{"style":"softly"}}]}]}`: {
			Output: providers.Audio, Voice: "Kore", Style: "softly", Parts: hello().Parts,
		},
	} {
		api := newRecorder(t, answer(200, okReply))
		request.Model = "m"
		if _, err := studio(t, api.URL+"/behind/proxy").Generate(t.Context(), request); err != nil {
			t.Fatal(err)
		}
		sent, body := api.last()
		if sent.RequestURI != "/behind/proxy/v1beta/models/m:generateContent" || sent.Header.Get("X-Goog-Api-Key") != testKey {
			t.Errorf("sent to %s with %v", sent.RequestURI, sent.Header)
		}
		sameJSON(t, body, want)
		if !strings.Contains(body, string(request.JSONSchema)) {
			t.Errorf("the schema's properties changed order: %s", body)
		}
	}
}

func TestReplies(t *testing.T) {
	const picture = `"content":{"parts":[{"inlineData":{"data":"ZmluYWw=","mimeType":"image/jpeg"}}]}`
	jpeg := []providers.Media{{MIME: "image/jpeg"}}
	for name, tc := range map[string]struct {
		body string
		want providers.Reply
	}{
		"a draft, then the final image": {
			`{"modelVersion":"v","candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"hm","thought":true},
			{"inlineData":{"data":"ZHJhZnQ=","mimeType":"image/png"},"thought":true},{"text":"Here"},
			{"thoughtSignature":"c2ln","inlineData":{"data":"ZmluYWw=","mimeType":"image/jpeg"}},{"text":" it is"}]}}],
			"usageMetadata":{"promptTokenCount":326,"candidatesTokenCount":2340,"thoughtsTokenCount":337,"totalTokenCount":3003,
			"candidatesTokensDetails":[{"modality":"IMAGE","tokenCount":2000}]}}`,
			providers.Reply{Text: "Here it is", Media: []providers.Media{{MIME: "image/jpeg", Slot: 1}}, ModelVersion: "v", Finish: providers.Stopped,
				Usage: &providers.Usage{Input: 326, Output: 340, Thinking: 337, OutputImage: 2000}},
		},
		"an image without a breakdown": {
			`{"candidates":[{` + picture + `}],"usageMetadata":{"promptTokenCount":5,"totalTokenCount":1125}}`,
			providers.Reply{Media: jpeg, Finish: providers.Stopped, Usage: &providers.Usage{Input: 5, OutputImage: 1120}},
		},
		"an image that the usage leaves out": {
			`{"candidates":[{` + picture + `}],"usageMetadata":{"promptTokenCount":5}}`,
			providers.Reply{Media: jpeg, Finish: providers.Stopped},
		},
		"a blocked image, whose thoughts are counted twice": {
			`{"candidates":[{"content":{"parts":null},"finishReason":"IMAGE_SAFETY","finishMessage":"Rephrase it."}],
			"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":90,"thoughtsTokenCount":90,"totalTokenCount":100}}`,
			providers.Reply{Finish: providers.Blocked, Reason: "IMAGE_SAFETY: Rephrase it.", Usage: &providers.Usage{Input: 10, Thinking: 90}},
		},
		"a blocked prompt": {`{"promptFeedback":{"blockReason":"JAILBREAK"}}`, providers.Reply{Finish: providers.Blocked, Reason: "JAILBREAK", PromptBlocked: true}},
		"no image":         {`{"candidates":[{"finishReason":"NO_IMAGE"}]}`, providers.Reply{Finish: providers.Other, Reason: "NO_IMAGE"}},
		"an offer to continue": {
			`{"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"CONTINUATION","continuationToken":"bW9yZQ=="}]}`,
			providers.Reply{Text: "a", Finish: providers.Truncated, Reason: "CONTINUATION"},
		},
		"search, cache and audio": {
			`{"candidates":[{"groundingMetadata":{"webSearchQueries":["a","b",""],"groundingChunks":[{"web":{"title":"T","uri":"u"}},{"web":{"title":"T","uri":"u"}},{}]}}],
			"usageMetadata":{"promptTokenCount":1000,"cachedContentTokenCount":300,"toolUsePromptTokenCount":7,"candidatesTokenCount":3,"totalTokenCount":1010,
			"promptTokensDetails":[{"modality":"AUDIO","tokenCount":600}],"cacheTokensDetails":[{"modality":"AUDIO","tokenCount":200}]}}`,
			providers.Reply{Finish: providers.Stopped, Sources: []providers.Source{{Title: "T", URL: "u"}},
				Usage: &providers.Usage{Input: 307, InputAudio: 400, Cached: 100, CachedAudio: 200, Output: 3, SearchQueries: 2}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			api := newRecorder(t, answer(200, tc.body))
			var media slots
			request := hello()
			request.Sink = media.open
			got, err := studio(t, api.URL).Generate(t.Context(), request)
			if err != nil || !reflect.DeepEqual(got, tc.want) || api.count() != 1 {
				t.Fatalf("got %+v, usage %+v, after %d requests (%v)", got, got.Usage, api.count(), err)
			}
			for _, m := range got.Media {
				if media[m.Slot].String() != "final" {
					t.Errorf("the medium is %q", media[m.Slot])
				}
			}
		})
	}
}

func TestListModelsReadsEveryPage(t *testing.T) {
	api := newRecorder(t, func(w http.ResponseWriter, r *http.Request) {
		page := r.URL.Query().Get("pageToken")
		fmt.Fprintf(w, `{"models":[{"name":"models/m%s"}],"nextPageToken":%q}`, page, map[string]string{"": "2"}[page])
	})
	got, err := studio(t, api.URL).ListModels(t.Context())
	if want := []providers.ListedModel{{ID: "m"}, {ID: "m2"}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
