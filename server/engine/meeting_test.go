package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
)

func listen(r *enginetest.Rig, file, model string) (*engine.TextResult, error) {
	return r.AnalyzeAudio(r.T.Context(), call.Caller{}, engine.AnalyzeMediaRequest{File: file, ModelOptions: models.ModelOptions{Model: model}})
}

func TestOnlyTheSoundOfAMeetingIsSent(t *testing.T) {
	enginetest.NeedFFmpeg(t)
	r := enginetest.New(t)
	result, err := listen(r, r.SampleMedium("located.mov"), "gemini-transcribe-1")
	r.Check(err)
	sent := r.API.Calls()[0]
	if content := string(sent.Media[0].Data); sent.Media[0].MIME != "audio/mp4" || strings.Contains(content, "avc1") || strings.Contains(content, "12.3456") {
		t.Errorf("more than sound was sent, as %s", sent.Media[0].MIME)
	}
	if !strings.HasPrefix(result.Text, "[00:00] Speaker 1: ") || len(result.Warnings) > 0 {
		t.Errorf("got %q and %q", result.Text, result.Warnings)
	}
	req := engine.AnalyzeMediaRequest{File: r.SampleMedium("located.mov"), ModelOptions: models.ModelOptions{Model: "gemini-transcribe-1"}}
	r.Check(enginetest.ErrorOf(r.AnalyzeFile(t.Context(), call.Caller{}, engine.AnalyzeFileRequest{AnalyzeMediaRequest: req})))
	r.WantHoldsCovered()
}

func TestWithoutFFmpegAMeetingIsSentWhole(t *testing.T) {
	t.Setenv("PATH", "")
	r := enginetest.New(t)
	result, err := listen(r, r.SampleMedium("card.mp4"), "")
	r.Check(err)
	r.WantWarning(result.Report, "ffmpeg is not on PATH")
	_, err = listen(r, r.SampleMedium("card.mp4"), "gemini-transcribe-1")
	r.WantError(err, call.InvalidInput, "ffmpeg -i")
	r.WantRequests(1)
	r.WantHoldsCovered()
}

func TestALongMeetingGetsTimesWithoutSpeakers(t *testing.T) {
	r := enginetest.New(t)
	r.Write("long.wav", enginetest.Silence(72_000, time.Hour))
	result, err := listen(r, "long.wav", "gemini-transcribe-1")
	r.Check(err)
	if r.WantWarning(result.Report, "15 minutes"); !strings.HasPrefix(result.Text, "[00:00] ") || strings.Contains(result.Text, "Speaker") {
		t.Errorf("got %q", result.Text)
	}
	r.WantHoldsCovered()
}
