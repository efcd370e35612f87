package engine

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/files"
)

func TestSpeechIsSavedAsAWholeWAV(t *testing.T) {
	r := newRig(t)
	result, err := r.GenerateSpeech(t.Context(), Caller{}, GenerateSpeechRequest{Text: "\ufeffThe build passed.\r\n", Voice: " PUCK", Style: "calm", OutputPath: "out/said"})
	r.check(err)
	saved := r.read("out/said.wav")
	wav, _ := files.ParseWAV(io.NewSectionReader(bytes.NewReader(saved), 0, int64(len(saved))))
	if !wav.Whole || result.DurationSeconds != wav.Length().Seconds() || *result.File != (File{Path: r.path("out/said.wav"), Format: "wav", Bytes: int64(len(saved))}) {
		t.Errorf("%+v for %+v", result, wav)
	}
	if sent := r.api.Calls()[0]; sent.Prompt != "The build passed." || !bytes.Contains(sent.Body, []byte(`"Puck"`)) || !bytes.Contains(sent.Body, []byte(`"style":"calm"`)) {
		t.Errorf("sent %s", sent.Body)
	}

	r.api.Always(simulator.Behaviour{Fault: simulator.Truncated})
	result, err = r.GenerateSpeech(t.Context(), Caller{}, GenerateSpeechRequest{Text: "Again.", OutputPath: "out/said.wav"})
	r.check(err)
	if r.wantWarning(result.Report, "cut off"); !result.Truncated || !bytes.Equal(r.read(result.File.Replaced), saved) {
		t.Errorf("%+v", result)
	}
	r.wantHoldsCovered()
}

func TestSpeechInPiecesIsJoined(t *testing.T) {
	r := newRig(t)
	got := &answer{}
	defer got.discard()
	sink := got.freshSink(r.store)
	for i, piece := range []string{string(files.WAVHeader(4, 16_000)) + "abcd", "efgh"} {
		_, _ = io.WriteString(sink(), piece)
		got.Media = append(got.Media, providers.Media{MIME: "audio/L16; codec=pcm; rate=16000", Slot: i})
	}
	var joined strings.Builder
	if r.check(joinSpeech(&joined, got)); joined.String() != string(files.WAVHeader(8, 16_000))+"abcdefgh" {
		t.Errorf("%q", joined.String())
	}
	got.Media[1].MIME = "audio/mpeg"
	if joinSpeech(io.Discard, got) == nil {
		t.Error("MP3 was taken for samples")
	}
}

func TestSpeechThatCannotBeMadeCostsNothing(t *testing.T) {
	r := newRig(t)
	for phrase, req := range map[string]GenerateSpeechRequest{
		"not 0":                {Text: " \n"},
		"in parts":             {Text: strings.Repeat("é", maxSpeechRunes+1)},
		"end it in .wav":       {Text: "Hi", OutputPath: "hi.mp3"},
		"Allowed voice names":  {Text: "Hi", Voice: "Nobody"},
		"lacks the capability": {Text: "Hi", ModelOptions: ModelOptions{Model: "gemini-3.8-flash"}},
	} {
		_, err := r.GenerateSpeech(t.Context(), Caller{}, req)
		r.wantError(err, InvalidInput, phrase)
	}
	if r.spent() != 0 || r.api.Bill() != 0 {
		t.Error("something was spent")
	}
}
