package openrouter

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

func serve(t *testing.T, handler http.Handler) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := New(Config{APIKey: " " + simulator.Key + "\n", BaseURL: server.URL + simulator.OpenRouterPath + "/"})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// canned returns a client whose server gives one reply, and fails the test if it is asked twice.
func canned(t *testing.T, status int, body string, header ...string) *Client {
	var asked atomic.Bool
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if asked.Swap(true) {
			t.Error("the request was repeated")
		}
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
}

func medium(mime, content string) providers.Part {
	return providers.Part{MIME: mime, Data: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))}
}

func hello() providers.Request {
	return providers.Request{Model: "google/gemini-3.5-flash-lite", Parts: []providers.Part{{Text: "Hello"}}}
}

func failureOf(t *testing.T, err error) *providers.Error {
	t.Helper()
	failure, ok := errors.AsType[*providers.Error](err)
	if !ok {
		t.Fatalf("got %v, want a providers.Error", err)
	}
	return failure
}

func TestEveryMediumArrivesWhole(t *testing.T) {
	sim := simulator.New(simulator.Options{})
	request := hello()
	request.System, request.JSONSchema = "Be brief", json.RawMessage(`{"type":"object","properties":{"z":{"const":1},"a":{"const":2}}}`)
	types := strings.Fields("image/png image/webp audio/mpeg audio/mp4 audio/flac video/quicktime video/webm application/pdf")
	for _, mime := range types {
		request.Parts = append(request.Parts, medium(mime, "content of "+mime))
	}
	request.Parts = append(request.Parts, providers.Part{MIME: "video/mp4", URI: "https://www.youtube.com/watch?v=a"})
	reply, err := serve(t, sim).Generate(t.Context(), request)
	if err != nil || !json.Valid([]byte(reply.Text)) || *reply.ReportedCost != sim.Bill() {
		t.Fatalf("%+v, %v", reply, err)
	}
	call := sim.Calls()[0]
	for i, mime := range types {
		if got := string(call.Media[i].Data); got != "content of "+mime {
			t.Errorf("%s arrived as %q", mime, got)
		}
	}
	if call.System != "Be brief" || call.Media[len(types)].URI == "" || !bytes.Contains(call.Body, request.JSONSchema) {
		t.Errorf("sent %s", call.Body)
	}
	if !bytes.Contains(call.Body, []byte(`"pdf":{"engine":"native"}`)) {
		t.Errorf("the PDF may go to another company's paid parser: %s", call.Body)
	}
}

func TestPicturesStreamToTheSink(t *testing.T) {
	sim := simulator.New(simulator.Options{})
	sim.Always(simulator.Behaviour{Images: [][]byte{[]byte("\xff\xd8\xffone"), []byte("\xff\xd8\xfftwo")}})
	var got bytes.Buffer
	reply, err := serve(t, sim).Generate(t.Context(), providers.Request{
		Model: "google/gemini-3.1-flash-image", Parts: hello().Parts, Output: providers.Image, AspectRatio: "16:9", ImageSize: "512",
		Sink: func() io.Writer { return &got },
	})
	want := []providers.Media{{MIME: "image/jpeg"}, {MIME: "image/jpeg", Slot: 1}}
	if err != nil || !reflect.DeepEqual(reply.Media, want) || got.String() != "\xff\xd8\xffone\xff\xd8\xfftwo" || reply.Usage.OutputImage != 2*747 {
		t.Errorf("%+v, %q, %v", reply, got.String(), err)
	}
}

func TestWhatTheAPIWouldIgnoreIsNotSent(t *testing.T) {
	sim := simulator.New(simulator.Options{})
	c := serve(t, sim)
	for _, request := range []providers.Request{
		{Output: providers.Audio}, {Transparent: true},
		{Parts: []providers.Part{{Role: providers.Mask}}}, {Parts: []providers.Part{{End: time.Second}}},
		{Parts: []providers.Part{medium("video/x-flv", "x")}}, {Parts: []providers.Part{{MIME: "video/mp4", URI: "gs://a/b.mp4"}}},
	} {
		if _, err := c.Generate(t.Context(), request); failureOf(t, err).Kind != providers.Unsupported || len(sim.Calls()) > 0 {
			t.Errorf("%+v: %v", request, err)
		}
	}
}

func TestErrors(t *testing.T) {
	const final, retryable, maybeBilled = "final", "retryable", "maybe billed"
	says := func(message string) string { return `{"error":{"message":"` + message + `"}}` }
	for _, tt := range []struct {
		status           int
		body, retryAfter string
		kind             providers.ErrorKind
		outcome          string
	}{
		{302, "", "", providers.Failed, final},
		{400, says("Bad image"), "", providers.BadRequest, final},
		{400, says("x/y is not a valid model ID"), "", providers.ModelUnavailable, final},
		{401, says("No such key: " + simulator.Key), "", providers.BadCredential, final},
		{402, says("Insufficient credits"), "", providers.QuotaExceeded, final},
		{402, says("In-flight budget"), "3", providers.QuotaExceeded, retryable},
		{403, says("Key limit exceeded"), "", providers.QuotaExceeded, final},
		{403, says("Forbidden"), "", providers.BadCredential, final},
		{404, says("No endpoints found"), "", providers.ModelUnavailable, final},
		{408, "", "", providers.Failed, maybeBilled},
		{413, "", "", providers.BadRequest, final},
		{422, "", "", providers.BadRequest, final},
		{429, says("Slow down"), "3", providers.QuotaExceeded, retryable},
		{429, says("Rate limit exceeded: free-models-per-day"), "", providers.QuotaExceeded, final},
		{500, "", "", providers.Failed, retryable},
		{502, "<html>Bad gateway</html>", "", providers.Failed, maybeBilled},
		{503, "", "3", providers.Failed, retryable},
		{524, "", "", providers.Failed, maybeBilled},
		{529, "", "", providers.Failed, retryable},
		{200, `{"error":{"code":429,"message":"Upstream is busy"}}`, "", providers.QuotaExceeded, retryable},
		{200, `{"error":{"code":503,"message":"Upstream died"}}`, "", providers.Failed, maybeBilled},
		{200, `{"error":{"code":"server_error"}}`, "", providers.Failed, maybeBilled},
		{200, "\n\n{}", "", providers.Failed, maybeBilled},
		{200, "\n \n", "", providers.Failed, maybeBilled},
		{200, `{"choices":[{"message":{"content":7}}]}`, "", providers.Failed, maybeBilled},
	} {
		_, err := canned(t, tt.status, tt.body, "Retry-After", tt.retryAfter, "Location", "/elsewhere").Generate(t.Context(), hello())
		f := failureOf(t, err)
		if f.Kind != tt.kind || f.Retryable != (tt.outcome == retryable) || f.MaybeBilled != (tt.outcome == maybeBilled) ||
			(f.RetryAfter == 3*time.Second) != (tt.retryAfter != "") || strings.Contains(f.Message, simulator.Key) {
			t.Errorf("%d %s: %#v", tt.status, tt.body, f)
		}
	}
}

func TestReplies(t *testing.T) {
	const hi = `"choices":[{"finish_reason":"stop","message":{"content":"Hi"}}]`
	answered := func(usage *providers.Usage, cost *int64) providers.Reply {
		return providers.Reply{Text: "Hi", Finish: providers.Stopped, Usage: usage, ReportedCost: cost}
	}
	for body, want := range map[string]providers.Reply{
		`{` + hi + `,"usage":{"prompt_tokens":100,"completion_tokens":50,"cost":1.5e-5,"cost_details":{"upstream_inference_cost":1},
			"prompt_tokens_details":{"cached_tokens":10,"audio_tokens":20},"completion_tokens_details":{"reasoning_tokens":30}}}`: answered(
			&providers.Usage{Input: 70, Cached: 10, InputAudio: 20, Output: 20, Thinking: 30}, new(int64(15_000))),
		`{` + hi + `,"usage":{"cost":0.05,"is_byok":true,"cost_details":{"upstream_inference_cost":1}}}`: answered(nil, new(int64(1_050_000_000))),
		`{` + hi + `,"usage":{"cost":0,"is_byok":true,"prompt_tokens":1}}`:                               answered(&providers.Usage{Input: 1}, nil),
		`{` + hi + `,"usage":{"cost":-1}}`:                                                               answered(nil, nil),
		`{"choices":[{"message":{"content":[{"type":"text","text":"H"},{"type":"text","text":"i"}]}}]}`:  answered(nil, nil),

		`{"error":{"code":429,"message":"Cut"},"usage":{"cost":0.5}}`: {Finish: providers.Other, Reason: "Cut", ReportedCost: new(int64(5e8))},

		`{"choices":[{"finish_reason":"length","message":{"content":null}}]}`:             {Finish: providers.Truncated, Reason: "length"},
		`{"choices":[{"finish_reason":"stop","message":{"refusal":"No."}}]}`:              {Finish: providers.Blocked, Reason: "No."},
		`{"choices":[{"finish_reason":"stop","native_finish_reason":"IMAGE_SAFETY"}]}`:    {Finish: providers.Blocked, Reason: "IMAGE_SAFETY"},
		`{"error":{"code":502,"message":"PROHIBITED_CONTENT"}}`:                           {Finish: providers.Blocked, Reason: "PROHIBITED_CONTENT"},
		`{"choices":[{"error":{"code":502,"message":"Lost"},"message":{"content":"H"}}]}`: {Text: "H", Finish: providers.Other, Reason: "Lost"},
	} {
		if got, err := canned(t, 200, body).Generate(t.Context(), hello()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}

func TestListedPrices(t *testing.T) {
	const search = 20_000_000
	for pricing, want := range map[string]*providers.Price{
		`{"prompt":"0.0000003","completion":"0.0000025","internal_reasoning":"0.000003"}`: {Input: 0.3e9, Output: 3e9, SearchQuery: search},
		`{"prompt":"0","completion":"0","web_search":"0.01"}`:                             {SearchQuery: 10_000_000},
		`{"prompt":"0.000001","completion":"0.000002","overrides":[{"min_prompt_tokens":9,"prompt":"0.000004"},{"utc_start":100,"completion":"0.000003"}]}`: {
			Input: 1e9, Output: 3e9, SearchQuery: search, LongAbove: 9, Long: &providers.Price{Input: 4e9, Output: 3e9, SearchQuery: search}},
		`{"prompt":"-1","completion":"-1"}`:                nil,
		`{"prompt":"NaN","completion":"0"}`:                nil,
		`{"prompt":"0","completion":"0","request":"0.05"}`: nil,
		`{}`: nil,
	} {
		listed, err := canned(t, 200, `{"data":[{"id":"a/b","pricing":`+pricing+`}],"links":{"next":null}}`).ListModels(t.Context())
		if err != nil || !reflect.DeepEqual(listed[0].Price, want) {
			t.Errorf("%s: got %+v, %v", pricing, listed, err)
		}
	}
}

func TestCheckIsFree(t *testing.T) {
	if err := serve(t, simulator.New(simulator.Options{})).Check(t.Context()); err != nil {
		t.Error(err)
	}
	for kind, c := range map[providers.ErrorKind]*Client{
		providers.BadCredential: serve(t, simulator.New(simulator.Options{Key: "another"})),
		providers.Failed:        canned(t, 200, "<html>"),
	} {
		if f := failureOf(t, c.Check(t.Context())); f.Kind != kind || f.MaybeBilled {
			t.Errorf("%#v, want %s", f, kind)
		}
	}
}
