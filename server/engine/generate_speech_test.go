package engine_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/media"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

func TestSpeechIsSavedAsAWholeWAV(t *testing.T) {
	r := enginetest.New(t)
	result, err := r.GenerateSpeech(t.Context(), call.Caller{}, engine.GenerateSpeechRequest{Text: "\ufeffThe build passed.\r\n", Voice: " PUCK", Style: "calm", OutputPath: "out/said"})
	r.Check(err)
	saved := r.Read("out/said.wav")
	wav, _ := media.ParseWAV(io.NewSectionReader(bytes.NewReader(saved), 0, int64(len(saved))))
	if !wav.Whole || result.DurationSeconds != wav.Length().Seconds() || *result.File != (output.File{Path: r.Path("out/said.wav"), Format: "wav", Bytes: int64(len(saved))}) {
		t.Errorf("%+v for %+v", result, wav)
	}
	if sent := r.API.Calls()[0]; sent.Prompt != "The build passed." || !bytes.Contains(sent.Body, []byte(`"Puck"`)) || !bytes.Contains(sent.Body, []byte(`"style":"calm"`)) {
		t.Errorf("sent %s", sent.Body)
	}

	r.API.Always(simulator.Behaviour{Fault: simulator.Truncated})
	result, err = r.GenerateSpeech(t.Context(), call.Caller{}, engine.GenerateSpeechRequest{Text: "Again.", OutputPath: "out/said.wav"})
	r.Check(err)
	if r.WantWarning(result.Report, "cut off"); !result.Truncated || !bytes.Equal(r.Read(result.File.Replaced), saved) {
		t.Errorf("%+v", result)
	}
	r.WantHoldsCovered()
}

func TestSpeechThatCannotBeMadeCostsNothing(t *testing.T) {
	r := enginetest.New(t)
	for phrase, req := range map[string]engine.GenerateSpeechRequest{
		"not 0":                {Text: " \n"},
		"in parts":             {Text: strings.Repeat("é", 10_001)},
		"end it in .wav":       {Text: "Hi", OutputPath: "hi.mp3"},
		"Allowed voice names":  {Text: "Hi", Voice: "Nobody"},
		"lacks the capability": {Text: "Hi", ModelOptions: models.ModelOptions{Model: "gemini-3.8-flash"}},
	} {
		_, err := r.GenerateSpeech(t.Context(), call.Caller{}, req)
		r.WantError(err, call.InvalidInput, phrase)
	}
	if r.Spent() != 0 || r.API.Bill() != 0 {
		t.Error("something was spent")
	}
}

func TestHalfASpeechIsAFailureWithItsBill(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Fault: simulator.HalfPicture})
	_, err := r.GenerateSpeech(t.Context(), call.Caller{}, engine.GenerateSpeechRequest{Text: "Hello", OutputPath: "a.wav"})
	r.WantError(err, call.APIError, "only a part")
	if r.WantError(err, call.APIError, r.Rescued()[0].Path); call.AsError(err).Bill == nil {
		t.Error("the failure has no bill")
	}
}
