package engine

import (
	"bytes"
	"encoding/json"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// sampleMedium returns the path of a two-second recording made by testdata/media/make.sh.
func (r *rig) sampleMedium(name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", "media", name))
	r.check(err)
	return path
}

// silence is a WAV file of size bytes of samples, which last as long as asked.
func silence(size int, length time.Duration) []byte {
	return append(files.WAVHeader(int64(size), uint32(float64(size)/2/length.Seconds())), make([]byte, size)...)
}

func blankPDF(pages int) []byte {
	return []byte("%PDF-1.4\n" + strings.Repeat("<< /Type /Page >>\n", pages) + "%%EOF\n")
}

func (r *rig) analyzeFile(req AnalyzeMediaRequest) (*TextResult, error) {
	return r.AnalyzeFile(r.t.Context(), Caller{}, req)
}

// wantHoldsCovered checks that the ledger agrees with the simulator, and that no call cost more than was held.
func (r *rig) wantHoldsCovered() {
	r.t.Helper()
	for _, row := range r.rows() {
		if row.State == usage.Settled && *row.Cost > *row.Estimate {
			r.t.Errorf("%s cost %s, and %s was held", row.Tool, row.Cost, row.Estimate)
		}
	}
	if spent, billed := r.spent(), usage.Money(r.api.Bill()); spent != billed {
		r.t.Errorf("the ledger has %d, and the bill is %d", spent, billed)
	}
}

func TestEveryMediaFormatIsKnownByItsContent(t *testing.T) {
	r := newRig(t)
	for i, c := range []struct{ file, mime string }{
		{"tone.mp3", "audio/mpeg"}, {"tone.ogg", "audio/ogg"}, {"tone.opus", "audio/ogg"}, {"tone.wav", "audio/wav"},
		{"tone.flac", "audio/flac"}, {"tone.aiff", "audio/aiff"}, {"tone.aac", "audio/aac"}, {"tone.m4a", "audio/mp4"},
		{"tagged.aac", "audio/aac"}, {"tone.mp4", "audio/mp4"}, {"tone.webm", "audio/webm"},
		{"card.mp4", "video/mp4"}, {"fragmented.mp4", "video/mp4"}, {"card.mov", "video/quicktime"}, {"card.webm", "video/webm"},
		{"card.mpeg", "video/mpeg"}, {"card.avi", "video/avi"}, {"card.wmv", "video/wmv"}, {"card.flv", "video/x-flv"}, {"card.3gp", "video/3gpp"},
	} {
		content := r.read(r.sampleMedium(c.file))
		r.write("misnamed.PDF", content)
		_, err := r.analyzeFile(AnalyzeMediaRequest{File: "misnamed.PDF"})
		r.check(err)
		kind, _, _ := strings.Cut(c.mime, "/")
		sent, row := r.api.Calls()[i], r.rows()[i]
		if sent.Media[0].MIME != c.mime || !bytes.Equal(sent.Media[0].Data, content) || row.Tool != "analyze_"+kind {
			t.Errorf("%s went as %s through %s", c.file, sent.Media[0].MIME, row.Tool)
		}
		if want := map[string]string{"audio": "Transcribe", "video": "[MM:SS]"}[kind]; !strings.Contains(sent.Prompt, want) {
			t.Errorf("%s was asked %q", c.file, sent.Prompt)
		}
	}
	if n := len(r.api.Uploads()); n > 0 {
		t.Errorf("%d small files were uploaded", n)
	}
	r.wantHoldsCovered()
}

func TestTheHoldCoversTheMediumsRealLength(t *testing.T) {
	r := newRigWith(t, simulator.Options{LinkLength: 2 * time.Hour})
	r.write("long.wav", silence(72_000, 5*time.Hour))
	r.write("book.pdf", blankPDF(900))
	for i, file := range []string{"long.wav", "book.pdf", "https://youtu.be/abc"} {
		_, err := r.analyzeFile(AnalyzeMediaRequest{File: file})
		r.check(err)
		if row := r.rows()[i]; *row.Estimate > 4**row.Cost {
			t.Errorf("%s cost %s, and as much as %s was held", file, row.Cost, row.Estimate)
		}
	}
	if limit := r.api.Calls()[0].MaxOutputTokens; limit <= defaultOutputTokens {
		t.Errorf("a five-hour transcript may take only %d tokens", limit)
	}
	r.wantHoldsCovered()

	r.limit(float64(r.spent())/1e9 + 0.10)
	_, err := r.analyzeFile(AnalyzeMediaRequest{File: "https://youtu.be/abc"})
	r.wantError(err, BudgetExceeded)
	_, err = r.analyzeFile(AnalyzeMediaRequest{File: "https://youtu.be/abc", Start: "1:00:00", End: "1:01:00"})
	r.check(err)
	r.wantRequests(4)
}

func TestPagesBoundAPDFThatNoServiceCounts(t *testing.T) {
	r := newRigOn(t, providers.OpenRouter)
	r.limit(0.05)
	r.write("letter.pdf", blankPDF(3))
	r.write("opaque.pdf", blankPDF(0))
	dry, err := r.analyzeFile(AnalyzeMediaRequest{File: "letter.pdf", ModelOptions: ModelOptions{DryRun: true}})
	r.check(err)
	_, err = r.analyzeFile(AnalyzeMediaRequest{File: "letter.pdf"})
	r.check(err)
	if held := *r.rows()[0].Estimate; held != *dry.Estimate {
		t.Errorf("%s was held, and %s announced", held, dry.Estimate)
	}
	r.wantHoldsCovered()
	_, err = r.analyzeFile(AnalyzeMediaRequest{File: "opaque.pdf"})
	r.wantError(err, BudgetExceeded)
}

func TestAnotherVendorsVideoIsNotHeldAtGooglesRate(t *testing.T) {
	r := newRigOn(t, providers.OpenRouter)
	r.write(r.listingPath(), []byte(`{"BaseURL":"`+r.url+`/api/v1","Fetched":"`+time.Now().Format(time.RFC3339)+
		`","Models":[{"ID":"acme/viewer","Capabilities":["analyze_video"],"MaxInputTokens":100000,"Price":{"Input":1000000000}}]}`))
	dry, err := r.analyzeFile(AnalyzeMediaRequest{File: r.sampleMedium("card.mp4"), ModelOptions: ModelOptions{Model: "acme/viewer", DryRun: true}})
	if r.check(err); *dry.Estimate < usage.Dollar/10 {
		t.Errorf("%s does not cover the model's window", dry.Estimate)
	}
}

func TestAYouTubeLinkIsPlainAndClipped(t *testing.T) {
	r := newRig(t)
	for i, link := range []string{
		"https://www.youtube.com/watch?v=a_B-1&list=PL1&si=sharer", " youtu.be/a_B-1?si=sharer\n", "HTTPS://M.YouTube.com/shorts/a_B-1/",
	} {
		_, err := r.AnalyzeVideo(t.Context(), Caller{}, AnalyzeMediaRequest{File: link, Start: "10.5", End: "[00:20]"})
		r.check(err)
		sent := r.api.Calls()[i]
		if sent.Media[0].URI != "https://www.youtube.com/watch?v=a_B-1" || !bytes.Contains(sent.Body, []byte(`{"endOffset":"20s","startOffset":"10s"}`)) {
			t.Errorf("%q was sent as %s", link, sent.Body)
		}
	}
	r.wantHoldsCovered()
}

func TestAMediumIsAnsweredToASchema(t *testing.T) {
	r := newRig(t)
	r.write("invoice.pdf", blankPDF(1))
	result, err := r.AnalyzeDocument(t.Context(), Caller{}, AnalyzeMediaRequest{
		File: "invoice.pdf", JSONSchema: json.RawMessage(`{"type":"object","properties":{"total":{"type":"number"}},"required":["total"]}`),
	})
	r.check(err)
	var answer struct{ Total *float64 }
	if err := json.Unmarshal([]byte(result.Text), &answer); err != nil || answer.Total == nil {
		t.Errorf("%s (%v)", result.Text, err)
	}
}

func TestUnusableMediaCostNothing(t *testing.T) {
	r := newRig(t)
	grow := func(name string, head []byte, size int64) {
		r.write(name, head)
		r.check(os.Truncate(r.path(name), size))
	}
	video := r.sampleMedium("card.mp4")
	r.write("secrets.mp3", []byte("GEMINI_API_KEY=abc\n"))
	r.write("ids.mp3", []byte("ID3,password\n1,hunter2\n"))
	r.write("notepad.mp3", []byte("\xff\xfeK\x00E\x00Y\x00=\x00a\x00\r\x00\n\x00"))
	r.write("day.wav", silence(172_800, 24*time.Hour))
	grow("huge.pdf", blankPDF(1), maxPDFBytes+1)
	grow("huge.mp4", r.read(video), maxMediaBytes+1)
	for phrase, req := range map[string]AnalyzeMediaRequest{
		"file is required":          {File: " "},
		"holds text/plain":          {File: "secrets.mp3"},
		"ids.mp3 holds text/":       {File: "ids.mp3"},
		"notepad.mp3 holds text/":   {File: "notepad.mp3"},
		"matroska":                  {File: r.sampleMedium("card.mkv")},
		"lasts 24h0m0s":             {File: "day.wav"},
		"PDFs of up to 50 MB":       {File: "huge.pdf"},
		"limit of 2.0 GB":           {File: "huge.mp4"},
		"only to a video":           {File: r.sampleMedium("tone.mp3"), End: "1"},
		"past the end":              {File: video, Start: "0:30"},
		"must come after":           {File: video, Start: "1", End: "1"},
		"seconds, MM:SS":            {File: video, End: "1:75"},
		"json_schema":               {File: video, JSONSchema: json.RawMessage(`[]`)},
		"names no single video":     {File: "https://www.youtube.com/playlist?list=PL1"},
		"only backend vertex reads": {File: "gs://bucket/talk.mp3"},
		"lacks the capability":      {File: video, ModelOptions: ModelOptions{Model: "gemini-3.8-flash-tts"}},
	} {
		_, err := r.analyzeFile(req)
		r.wantError(err, InvalidInput, phrase)
	}
	_, err := r.AnalyzeAudio(t.Context(), Caller{}, AnalyzeMediaRequest{File: video})
	r.wantError(err, InvalidInput, "use analyze_video")
	if r.wantRequests(0); len(r.api.Uploads()) > 0 || r.spent() != 0 {
		t.Error("something was uploaded or spent")
	}
}

func TestVertexTakesCloudStorageAndNoUploads(t *testing.T) {
	r := newRig(t)
	r.moveTo(providers.Vertex)
	r.write("large.wav", silence(safeInlineBytes, time.Minute))
	for i, c := range []struct{ file, mime string }{
		{"gs://bucket/Talk.MP3", "audio/mpeg"}, {"gs://bucket/demo.mov", "video/quicktime"},
		{"gs://bucket/report.pdf", "application/pdf"}, {"gs://bucket/photo.jpg", "image/jpeg"}, {"large.wav", "audio/wav"},
	} {
		_, err := r.analyzeFile(AnalyzeMediaRequest{File: c.file})
		r.check(err)
		if sent := r.api.Calls()[i].Media[0]; sent.MIME != c.mime || (sent.URI == c.file) != inCloudStorage(c.file) {
			t.Errorf("%s went as %s at %q", c.file, sent.MIME, sent.URI)
		}
	}
	r.wantHoldsCovered()

	r.check(os.Truncate(r.path("large.wav"), maxInlineBytes+1))
	_, err := r.analyzeFile(AnalyzeMediaRequest{File: "large.wav"})
	r.wantError(err, InvalidInput, "use backend gemini", "gs://")
	_, err = r.analyzeFile(AnalyzeMediaRequest{File: "gs://bucket/nameless"})
	r.wantError(err, InvalidInput, "extension")
	_, err = r.ValidateImage(t.Context(), Caller{}, ValidateImageRequest{Path: "gs://bucket/photo.jpg"})
	r.wantError(err, InvalidInput, "local copy")
	if r.wantRequests(5); r.api.SignIns() != 1 {
		t.Errorf("signed in %d times", r.api.SignIns())
	}
}

func TestVertexIsNotSentAnImageOverItsLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.moveTo(providers.Vertex)
	noise := image.NewNRGBA(image.Rect(0, 0, 1400, 1400)) // with alpha, so that it stays a PNG
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	r.write("noise.png", r.encoded(noise, imaging.PNG))
	_, err := r.analyzeFile(AnalyzeMediaRequest{File: "noise.png"})
	r.wantError(err, InvalidInput, "up to 7.0 MB", "backend gemini")
	r.wantRequests(0)
	_, err = r.analyzeFile(AnalyzeMediaRequest{File: "noise.png", ModelOptions: ModelOptions{Backend: "gemini"}})
	r.check(err)
}

func TestAnalyzeFilePassesAPictureOn(t *testing.T) {
	r := newRig(t)
	r.write("picture.mp4", r.encoded(gradient(32, 32), imaging.PNG))
	_, err := r.analyzeFile(AnalyzeMediaRequest{File: "picture.mp4"})
	r.check(err)
	if tool := r.rows()[0].Tool; tool != "analyze_image" {
		t.Errorf("it went through %s", tool)
	}
}

func TestOffsetsAsPeopleTypeThem(t *testing.T) {
	for _, typed := range []string{"90", " 90.0 ", "1:30", "01:30", "0:01:30", "[01:30]", "90s", "1m30s", "1M 30S"} {
		if got, err := parseOffset("start", typed); got != 90*time.Second {
			t.Errorf("%q gave %v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"-1", "-1s", "-0:30", "1:60", "1.5:00", "1:2:3:4", ":", "1,5", "NaN", "inf", "1e30", "soon"} {
		if got, err := parseOffset("start", typed); err == nil {
			t.Errorf("%q gave %v", typed, got)
		}
	}
}

func FuzzParseClip(f *testing.F) {
	f.Add("1:30", "2m")
	f.Add("", "[1:00:00.5]")
	f.Fuzz(func(t *testing.T, start, end string) {
		if from, to, err := parseClip(start, end); err == nil && (from < 0 || to != 0 && to <= from) {
			t.Errorf("%v to %v", from, to)
		}
	})
}

func FuzzYouTubeLink(f *testing.F) {
	f.Add("youtu.be/abc?t=1")
	f.Add("https://youtube.com/watch?v=a%26b")
	f.Fuzz(func(t *testing.T, source string) {
		link, isYouTube, err := youTubeLink(source)
		if id, ok := strings.CutPrefix(link, "https://www.youtube.com/watch?v="); isYouTube && err == nil && (!ok || id == "" || strings.ContainsAny(id, "&#/ ")) {
			t.Errorf("%q", link)
		}
	})
}
