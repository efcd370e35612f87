package input_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/media"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/words"
)

func TestEveryMediaFormatIsKnownByItsContent(t *testing.T) {
	r := enginetest.New(t)
	for i, c := range []struct{ file, mime string }{
		{"tone.mp3", "audio/mpeg"}, {"tone.ogg", "audio/ogg"}, {"tone.opus", "audio/ogg"}, {"tone.wav", "audio/wav"},
		{"tone.flac", "audio/flac"}, {"tone.aiff", "audio/aiff"}, {"tone.aac", "audio/aac"}, {"tone.m4a", "audio/mp4"},
		{"tagged.aac", "audio/aac"}, {"tone.mp4", "audio/mp4"}, {"tone.webm", "audio/webm"},
		{"card.mp4", "video/mp4"}, {"fragmented.mp4", "video/mp4"}, {"card.mov", "video/quicktime"}, {"card.webm", "video/webm"},
		{"card.mpeg", "video/mpeg"}, {"card.avi", "video/avi"}, {"card.wmv", "video/wmv"}, {"card.flv", "video/x-flv"}, {"card.3gp", "video/3gpp"},
	} {
		content := r.Read(r.SampleMedium(c.file))
		r.Write("misnamed.PDF", content)
		_, err := r.Analyze(engine.AnalyzeMediaRequest{File: "misnamed.PDF"})
		r.Check(err)
		kind, _, _ := strings.Cut(c.mime, "/")
		data := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
		view, err := media.WithoutLocation(data, media.Examine(data))
		r.Check(err)
		want, _ := io.ReadAll(view)
		sent, row := r.API.Calls()[i], r.Rows()[i]
		if sent.Media[0].MIME != c.mime || !bytes.Equal(sent.Media[0].Data, want) || row.Tool != "analyze_"+kind {
			t.Errorf("%s went as %s through %s", c.file, sent.Media[0].MIME, row.Tool)
		}
		if want := map[string]string{"audio": "Transcribe", "video": "[MM:SS]"}[kind]; !strings.Contains(sent.Prompt, want) {
			t.Errorf("%s was asked %q", c.file, sent.Prompt)
		}
	}
	if n := len(r.API.Uploads()); n > 0 {
		t.Errorf("%d small files were uploaded", n)
	}
	r.WantHoldsCovered()
}

func TestOtherContainersAreConverted(t *testing.T) {
	enginetest.NeedFFmpeg(t)
	r := enginetest.New(t)
	for i, c := range []struct{ file, mime string }{
		{"tone.wma", "audio/mp4"}, {"tone.caf", "audio/mp4"}, {"card.mkv", "video/mp4"}, {"route-fragmented.mp4", "video/mp4"},
	} {
		_, err := r.Analyze(engine.AnalyzeMediaRequest{File: r.SampleMedium(c.file)})
		r.Check(err)
		if sent := r.API.Calls()[i].Media[0]; sent.MIME != c.mime || bytes.Contains(sent.Data, []byte("12.3456")) {
			t.Errorf("%s went as %s", c.file, sent.MIME)
		}
	}
	r.WantHoldsCovered()
}

func TestARecordingGoesWithoutItsLocation(t *testing.T) {
	r := enginetest.New(t)
	for i, name := range []string{"located.mp4", "located.mov", "route.mp4"} {
		_, err := r.Analyze(engine.AnalyzeMediaRequest{File: r.SampleMedium(name)})
		r.Check(err)
		if !bytes.Contains(r.Read(r.SampleMedium(name)), []byte("12.3456")) || bytes.Contains(r.API.Calls()[i].Media[0].Data, []byte("12.3456")) {
			t.Errorf("the location of %s was sent", name)
		}
	}
}

func TestAYouTubeLinkIsPlainAndClipped(t *testing.T) {
	r := enginetest.New(t)
	for i, link := range []string{
		"https://www.youtube.com/watch?v=a_B-1&list=PL1&si=sharer", " youtu.be/a_B-1?si=sharer\n", "HTTPS://M.YouTube.com/shorts/a_B-1/",
	} {
		_, err := r.AnalyzeVideo(t.Context(), call.Caller{}, engine.AnalyzeMediaRequest{File: link, Start: "10.5", End: "[00:20]"})
		r.Check(err)
		sent := r.API.Calls()[i]
		if sent.Media[0].URI != "https://www.youtube.com/watch?v=a_B-1" || !bytes.Contains(sent.Body, []byte(`{"endOffset":"20s","startOffset":"10s"}`)) {
			t.Errorf("%q was sent as %s", link, sent.Body)
		}
	}
	r.WantHoldsCovered()
}

func TestUnusableMediaCostNothing(t *testing.T) {
	r := enginetest.New(t)
	grow := func(name string, head []byte, size int64) {
		r.Write(name, head)
		r.Check(os.Truncate(r.Path(name), size))
	}
	video := r.SampleMedium("card.mp4")
	r.Write("secrets.mp3", []byte("GEMINI_API_KEY=abc\n"))
	r.Write("ids.mp3", []byte("ID3,password\n1,hunter2\n"))
	r.Write("notepad.mp3", []byte("\xff\xfeK\x00E\x00Y\x00=\x00a\x00\r\x00\n\x00"))
	r.Write("day.wav", enginetest.Silence(172_800, 24*time.Hour))
	r.Write("unfinished.mp4", r.Read(video)[:2000])
	t.Setenv("PATH", "")
	grow("huge.pdf", enginetest.BlankPDF(1), input.MaxPDFBytes+1)
	grow("huge.mp4", r.Read(video), input.MaxMediaBytes+1)
	for phrase, req := range map[string]engine.AnalyzeMediaRequest{
		"file is required":          {File: " "},
		"holds text/plain":          {File: "secrets.mp3"},
		"ids.mp3 holds text/":       {File: "ids.mp3"},
		"notepad.mp3 holds text/":   {File: "notepad.mp3"},
		"ffmpeg -i FILE out.mp4":    {File: r.SampleMedium("card.mkv")},
		"protected by a password":   {File: r.SampleMedium("locked-r6.pdf")},
		"has no index":              {File: "unfinished.mp4"},
		"lasts 24h0m0s":             {File: "day.wav"},
		"PDFs of up to 50 MB":       {File: "huge.pdf"},
		"limit of 2.0 GB":           {File: "huge.mp4"},
		"only to a video":           {File: r.SampleMedium("tone.mp3"), End: "1"},
		"past the end":              {File: video, Start: "0:30"},
		"must come after":           {File: video, Start: "1", End: "1"},
		"seconds, MM:SS":            {File: video, End: "1:75"},
		"json_schema":               {File: video, AnswerOptions: words.AnswerOptions{JSONSchema: json.RawMessage(`[]`)}},
		"names no single video":     {File: "https://www.youtube.com/playlist?list=PL1"},
		"only backend vertex reads": {File: "gs://bucket/talk.mp3"},
		"lacks the capability":      {File: video, ModelOptions: models.ModelOptions{Model: "gemini-3.8-flash-tts"}},
	} {
		_, err := r.Analyze(req)
		r.WantError(err, call.InvalidInput, phrase)
	}
	_, err := r.AnalyzeVideo(t.Context(), call.Caller{}, engine.AnalyzeMediaRequest{File: r.SampleMedium("tone.webm")})
	r.WantError(err, call.InvalidInput, "use analyze_audio")
	if r.WantRequests(0); len(r.API.Uploads()) > 0 || r.Spent() != 0 {
		t.Error("something was uploaded or spent")
	}
}

func TestVertexTakesCloudStorageAndNoUploads(t *testing.T) {
	r := enginetest.New(t)
	r.MoveTo(providers.Vertex)
	r.Write("large.wav", enginetest.Silence(input.SafeInlineBytes, time.Minute))
	for i, c := range []struct{ file, mime string }{
		{"gs://bucket/Talk.MP3", "audio/mpeg"}, {"gs://bucket/demo.mov", "video/quicktime"},
		{"gs://bucket/report.pdf", "application/pdf"}, {"gs://bucket/photo.jpg", "image/jpeg"}, {"large.wav", "audio/wav"},
	} {
		_, err := r.Analyze(engine.AnalyzeMediaRequest{File: c.file})
		r.Check(err)
		if sent := r.API.Calls()[i].Media[0]; sent.MIME != c.mime || (sent.URI == c.file) != input.InCloudStorage(c.file) {
			t.Errorf("%s went as %s at %q", c.file, sent.MIME, sent.URI)
		}
	}
	r.WantHoldsCovered()

	r.Check(os.Truncate(r.Path("large.wav"), input.MaxInlineBytes+1))
	_, err := r.Analyze(engine.AnalyzeMediaRequest{File: "large.wav"})
	r.WantError(err, call.InvalidInput, "use backend gemini", "gs://")
	_, err = r.Analyze(engine.AnalyzeMediaRequest{File: "gs://bucket/nameless"})
	r.WantError(err, call.InvalidInput, "extension")
	_, err = r.ValidateImage(t.Context(), call.Caller{}, edit.ValidateImageRequest{Path: "gs://bucket/photo.jpg"})
	r.WantError(err, call.InvalidInput, "local copy")
	if r.WantRequests(5); r.API.SignIns() != 1 {
		t.Errorf("signed in %d times", r.API.SignIns())
	}
}
