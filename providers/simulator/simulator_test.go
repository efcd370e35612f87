package simulator_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers/simulator"
)

const (
	lite   = "gemini-3.5-flash-lite"
	banana = "gemini-nano-banana-2.1"
)

type fixture struct {
	*simulator.Simulator
	url    string
	client *genai.Client
}

func start(t *testing.T, options simulator.Options) fixture {
	t.Helper()
	sim := simulator.New(options)
	server := httptest.NewServer(sim)
	t.Cleanup(server.Close)
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: simulator.Key,
		HTTPOptions: genai.HTTPOptions{BaseURL: server.URL, APIVersion: "v1beta"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return fixture{sim, server.URL, client}
}

func (f fixture) generate(t *testing.T, model, prompt string, config *genai.GenerateContentConfig) *genai.GenerateContentResponse {
	t.Helper()
	reply, err := f.client.Models.GenerateContent(t.Context(), model, genai.Text(prompt), config)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// send makes a request by hand, for what the SDK would not send.
func (f fixture) send(t *testing.T, method, path, body string, header ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, f.url+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(reply)
}

func picture(t *testing.T, reply *genai.GenerateContentResponse) (image.Image, string) {
	t.Helper()
	parts := reply.Candidates[0].Content.Parts
	img, format, err := image.Decode(bytes.NewReader(parts[len(parts)-1].InlineData.Data))
	if err != nil {
		t.Fatal(err)
	}
	return img, format
}

func TestTextIsBilledByItsUsage(t *testing.T) {
	f := start(t, simulator.Options{})
	reply := f.generate(t, "gemini-flash-lite-latest", "Say hello", nil)
	u := reply.UsageMetadata
	want := int64(u.PromptTokenCount)*300 + int64(u.CandidatesTokenCount+u.ThoughtsTokenCount)*2500
	if reply.Text() == "" || reply.ModelVersion != lite || want == 0 || f.Bill() != want {
		t.Errorf("text %q from %s, billed %d, want %d", reply.Text(), reply.ModelVersion, f.Bill(), want)
	}
	if calls := f.Calls(); len(calls) != 1 || calls[0].Prompt != "Say hello" || calls[0].Number != 1 {
		t.Errorf("calls = %+v", calls)
	}
}

func TestOutputStaysWithinItsLimit(t *testing.T) {
	f := start(t, simulator.Options{})
	reply := f.generate(t, lite, "Go on", &genai.GenerateContentConfig{MaxOutputTokens: 8})
	u := reply.UsageMetadata
	if u.CandidatesTokenCount+u.ThoughtsTokenCount > 8 || reply.Candidates[0].FinishReason != genai.FinishReasonMaxTokens {
		t.Errorf("usage %+v, finish %s", u, reply.Candidates[0].FinishReason)
	}
}

func TestProImagePrice(t *testing.T) {
	f := start(t, simulator.Options{SmallPictures: true})
	f.Always(simulator.Behaviour{Usage: &simulator.Usage{Text: 326, OutputText: 340, OutputImage: 2000, Thoughts: 337}})
	reply := f.generate(t, "gemini-3-pro-image", "A fox", nil)
	if got := reply.UsageMetadata.CandidatesTokenCount; got != 2340 || f.Bill() != 248_776_000 {
		t.Errorf("candidates %d, bill %d", got, f.Bill())
	}
}

func TestPictureSizes(t *testing.T) {
	for _, tt := range []struct {
		small       bool
		ratio, size string
		want        image.Point
	}{
		{false, "16:9", "", image.Pt(1376, 768)},
		{true, "", "", image.Pt(128, 128)},
		{true, "2:3", "2K", image.Pt(212, 316)},
		{true, "8:1", "1K", image.Pt(384, 48)},
	} {
		f := start(t, simulator.Options{SmallPictures: tt.small})
		img, format := picture(t, f.generate(t, banana, "Hills", &genai.GenerateContentConfig{
			ImageConfig: &genai.ImageConfig{AspectRatio: tt.ratio, ImageSize: tt.size},
		}))
		if img.Bounds().Size() != tt.want || format != "jpeg" {
			t.Errorf("%+v: got a %s of %v", tt, format, img.Bounds().Size())
		}
	}
}

func TestSubjects(t *testing.T) {
	f := start(t, simulator.Options{SmallPictures: true})
	img, _ := picture(t, f.generate(t, banana, "A balloon on a flat #00FF00 background", nil))
	if c := color.RGBAModel.Convert(img.At(2, 2)).(color.RGBA); c.R > 3 || c.G < 252 || c.B > 3 {
		t.Errorf("corner = %v, want green", c)
	}
	img, format := picture(t, f.generate(t, "gemini-nano-banana-3", "A balloon", &genai.GenerateContentConfig{
		ImageConfig: &genai.ImageConfig{Background: "TRANSPARENT"},
	}))
	_, _, _, corner := img.At(2, 2).RGBA()
	_, _, _, centre := img.At(64, 64).RGBA()
	if format != "png" || corner != 0 || centre != 0xffff {
		t.Errorf("%s with alpha %d in the corner and %d in the centre", format, corner, centre)
	}
}

func TestDraftsAreFreeAndExtraImagesAreNot(t *testing.T) {
	f := start(t, simulator.Options{SmallPictures: true})
	f.Always(simulator.Behaviour{Draft: true, ExtraImages: 1})
	reply := f.generate(t, banana, "Hills", nil)
	parts := reply.Candidates[0].Content.Parts
	if len(parts) != 4 || !parts[1].Thought || bytes.Equal(parts[2].InlineData.Data, parts[3].InlineData.Data) {
		t.Errorf("want a thought, a draft and two different pictures; got %d parts", len(parts))
	}
	if got := reply.UsageMetadata.CandidatesTokensDetails[0].TokenCount; got != 2240 {
		t.Errorf("image tokens = %d", got)
	}
}

func TestRefusals(t *testing.T) {
	const hello = `"contents":[{"parts":[{"text":"hi"}]}]`
	config := func(fields string) string { return `{` + hello + `,"generationConfig":{` + fields + `}}` }
	f := start(t, simulator.Options{})
	for _, tt := range []struct {
		key, model, body string
		status           int
		want             string
	}{
		{"wrong", lite, config(""), 400, "API_KEY_INVALID"},
		{"AQ.wrong", lite, config(""), 401, "ACCESS_TOKEN_TYPE_UNSUPPORTED"},
		{"", lite, config(""), 403, "unregistered"},
		{simulator.Key, "nonesuch", config(""), 404, "not found"},
		{simulator.Key, "gemini-2.0-flash", config(""), 404, "no longer available"},
		{simulator.Key, banana, config(`"imageConfig":{"imageSize":"1k"}`), 400, "size 1k"},
		{simulator.Key, banana, config(`"imageConfig":{"aspectRatio":"7:5"}`), 400, "ratio 7:5"},
		{simulator.Key, "gemini-3-pro-image", config(`"imageConfig":{"aspectRatio":"8:1"}`), 400, "ratio 8:1"},
		{simulator.Key, banana, config(`"imageConfig":{"background":"TRANSPARENT"}`), 400, "Transparent"},
		{simulator.Key, banana, config(`"temperature":0`), 400, "temperature"},
		{simulator.Key, lite, config(`"candidateCount":2`), 400, "candidates"},
		{simulator.Key, lite, config(`"creativity":2`), 400, "creativity"},
		{simulator.Key, lite, config(`"responseModalities":["IMAGE"]`), 400, "modalities"},
		{simulator.Key, lite, config(`"responseJsonSchema":{}`), 400, "application/json"},
		{simulator.Key, lite, `{}`, 400, "contents"},
		{simulator.Key, lite, `{"contents":[{"role":"model","parts":[{"text":"hi"}]}]}`, 400, "model turn"},
		{simulator.Key, lite, `{"contents":[{"parts":[{"inlineData":{"mimeType":"image/bmp","data":"AAAA"}}]}]}`, 400, "MIME"},
	} {
		status, reply := f.send(t, "POST", "/v1beta/models/"+tt.model+":generateContent", tt.body, "X-Goog-Api-Key", tt.key)
		if status != tt.status || !strings.Contains(reply, tt.want) {
			t.Errorf("%s %s: %d %s", tt.model, tt.body, status, reply)
		}
	}
	if f.Bill() != 0 {
		t.Errorf("refusals cost %d", f.Bill())
	}
}

func TestErrorFaults(t *testing.T) {
	for fault, status := range map[simulator.Fault]int{
		simulator.BadKey: 400, simulator.BadNewKey: 401, simulator.BillingOff: 400, simulator.BadRegion: 400,
		simulator.NoCredit: 402, simulator.KeyBlocked: 403, simulator.KeySuspended: 403, simulator.FileGone: 403,
		simulator.ModelRetired: 404, simulator.FreeTier: 429, simulator.SpendingCap: 429, simulator.DailyQuota: 429,
		simulator.RateLimited: 429, simulator.RateLimitedBare: 429, simulator.Internal: 500, simulator.Overloaded: 503,
		simulator.DeadlineExceeded: 504,
	} {
		f := start(t, simulator.Options{})
		f.Always(simulator.Behaviour{Fault: fault})
		_, err := f.client.Models.GenerateContent(t.Context(), lite, genai.Text("hi"), nil)
		if got, _ := errors.AsType[genai.APIError](err); got.Code != status || (f.Bill() > 0) != (status == 504) {
			t.Errorf("%s: %v, billed %d", fault, err, f.Bill())
		}
	}
}

func TestRepliesWithoutAPicture(t *testing.T) {
	for fault, want := range map[simulator.Fault]string{
		simulator.PromptBlocked: `"blockReason"`, simulator.AnswerBlocked: `"IMAGE_SAFETY"`,
		simulator.TextOnly: `"text"`, simulator.NoImage: `"parts":null`, simulator.Truncated: `"MAX_TOKENS"`,
	} {
		f := start(t, simulator.Options{})
		f.Always(simulator.Behaviour{Fault: fault})
		status, reply := f.send(t, "POST", "/v1beta/models/"+banana+":generateContent?key="+simulator.Key, `{"contents":[{"parts":[{"text":"hi"}]}]}`)
		if status != 200 || !strings.Contains(reply, want) || strings.Contains(reply, "inlineData") || f.Bill() == 0 {
			t.Errorf("%s: %d %s, billed %d", fault, status, reply, f.Bill())
		}
	}
}

func TestBrokenRepliesAreBilled(t *testing.T) {
	for _, fault := range []simulator.Fault{simulator.Dropped, simulator.Cut, simulator.Stalled, simulator.Malformed} {
		f := start(t, simulator.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		f.Always(simulator.Behaviour{Fault: fault})
		failed := make(chan error)
		go func() {
			_, err := f.client.Models.GenerateContent(ctx, lite, genai.Text("hi"), nil)
			failed <- err
		}()
		for f.Bill() == 0 {
			time.Sleep(time.Millisecond)
		}
		if fault == simulator.Stalled {
			cancel()
		}
		if err := <-failed; err == nil || len(f.Calls()) != 1 {
			t.Errorf("%s: error %v after %d calls", fault, err, len(f.Calls()))
		}
		cancel()
	}
}

func TestListAndCount(t *testing.T) {
	f := start(t, simulator.Options{})
	listed := map[string]bool{}
	for m, err := range f.client.Models.All(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		listed[m.Name] = true
	}
	if !listed["models/"+lite] || !listed["models/gemini-omni-1.2-flash"] {
		t.Errorf("listed %v", listed)
	}
	count, err := f.client.Models.CountTokens(t.Context(), lite, genai.Text("twelve bytes"), nil)
	if err != nil || count.TotalTokens != 3 || len(f.Calls()) != 0 {
		t.Errorf("count %+v, %v, %d calls", count, err, len(f.Calls()))
	}
}

func TestSchemaAndGrounding(t *testing.T) {
	f := start(t, simulator.Options{})
	reply := f.generate(t, lite, "List", &genai.GenerateContentConfig{
		Tools:            []*genai.Tool{{GoogleSearch: &genai.GoogleSearch{}}},
		ResponseMIMEType: "application/json",
		ResponseJsonSchema: json.RawMessage(`{"type":"object","$defs":{"n":{"type":"integer","minimum":3}},"properties":{
			"mood":{"enum":["calm"]},"sizes":{"type":"array","minItems":2,"items":{"$ref":"#/$defs/n"}}}}`),
	})
	if got := reply.Text(); got != `{"mood":"calm","sizes":[3,3]}` {
		t.Errorf("answer = %s", got)
	}
	if got := reply.Candidates[0].GroundingMetadata.GroundingChunks[0].Web.URI; got != simulator.SourceURL || f.Bill() < 14_000_000 {
		t.Errorf("source %s, bill %d", got, f.Bill())
	}
}
