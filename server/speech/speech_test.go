package speech_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/media"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/speech"
)

func speak(r *enginetest.Rig, script speech.Script, path string) (*output.RecordingResult, error) {
	return r.GenerateSpeech(r.T.Context(), call.Caller{}, engine.GenerateSpeechRequest{Script: script, OutputPath: path})
}

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// threeParts is short, and still takes three requests, since one has only two voices.
func threeParts() speech.Script {
	return speech.Script{
		Text:   "Ann: One.\r\n**bob:** Two,\r\nand more.\r\n\r\nCy: Three.\r\nDi: Four at 10:30.\r\nAnn: Five.",
		Voices: map[string]string{"Ann": "kore", "Bob": "Puck", "Cy": "Leda", "Di": "Orus"},
	}
}

func TestSpeechIsSavedAsAWholeWAV(t *testing.T) {
	r := enginetest.New(t)
	result, err := speak(r, speech.Script{Text: "\ufeffThe build passed.\r\n", Voice: " PUCK", Style: "calm"}, "out/said")
	r.Check(err)
	saved := r.Read("out/said.wav")
	wav, _ := media.ParseWAV(section(saved))
	if !wav.Whole || result.DurationSeconds != wav.Length().Seconds() || *result.File != (output.File{Path: r.Path("out/said.wav"), Format: "wav", Bytes: int64(len(saved))}) {
		t.Errorf("%+v for %+v", result, wav)
	}
	if sent := r.API.Calls()[0]; sent.Prompt != "The build passed." || !bytes.Contains(sent.Body, []byte(`"Puck"`)) || !bytes.Contains(sent.Body, []byte(`"style":"calm"`)) {
		t.Errorf("sent %s", sent.Body)
	}

	r.API.Always(simulator.Behaviour{Fault: simulator.Truncated})
	result, err = speak(r, speech.Script{Text: "Again."}, "out/said.wav")
	r.Check(err)
	if r.WantWarning(result.Report, "cut off"); !result.Truncated || !bytes.Equal(r.Read(result.File.Replaced), saved) {
		t.Errorf("%+v", result)
	}
	r.WantHoldsCovered()
}

func TestSpeechThatCannotBeMadeCostsNothing(t *testing.T) {
	r := enginetest.New(t)
	t.Setenv("PATH", t.TempDir())
	r.Write(".notes", []byte("Hi"))
	ann := map[string]string{"Ann": "Kore"}
	for phrase, req := range map[string]engine.GenerateSpeechRequest{
		"not 0":                     {Script: speech.Script{Text: " \n"}},
		"not 100001":                {Script: speech.Script{Text: strings.Repeat("é", speech.MaxRunes+1)}},
		"end it in .wav":            {Script: speech.Script{Text: "Hi"}, OutputPath: "hi.flac"},
		"ffmpeg":                    {Script: speech.Script{Text: "Hi"}, OutputPath: "hi.mp3"},
		"not a built-in voice":      {Script: speech.Script{Text: "Hi", Voice: "Nobody"}},
		`line 2 starts with "Carl"`: {Script: speech.Script{Text: "Ann: Hi\nCarl: Ho", Voices: ann}},
		"line 1 must start":         {Script: speech.Script{Text: "Hello there", Voices: ann}},
		"it is hidden":              {TextPath: ".notes"},
		"not both":                  {Script: speech.Script{Text: "Hi"}, TextPath: "notes.txt"},
	} {
		_, err := r.GenerateSpeech(t.Context(), call.Caller{}, req)
		r.WantError(err, call.InvalidInput, phrase)
	}
	r.WantRequests(0)
}

func TestADryRunForetellsAnUnknownVoice(t *testing.T) {
	r := enginetest.New(t)
	req := engine.GenerateSpeechRequest{Script: speech.Script{Text: "Hi", Voice: "Nobody"}}
	req.DryRun = true
	result, err := r.GenerateSpeech(t.Context(), call.Caller{}, req)
	if r.Check(err); result.Refusal == nil || result.Refusal.Code != call.InvalidInput || result.Estimate == nil {
		t.Errorf("%+v", result.Bill)
	}
}

func TestADialogueHasTwoVoicesARequest(t *testing.T) {
	requests, err := threeParts().Requests(&providers.Model{})
	var got []string
	for _, request := range requests {
		line := []string{fmt.Sprint(request.Voice, request.Speakers)}
		for _, turn := range request.Parts {
			line = append(line, turn.Speaker+"|"+turn.Text)
		}
		got = append(got, strings.Join(line, " "))
	}
	want := "[{Ann Kore} {Bob Puck}] Ann|One. Bob|Two,\nand more.; [{Cy Leda} {Di Orus}] Cy|Three. Di|Four at 10:30.; Kore[] |Five."
	if err != nil || strings.Join(got, "; ") != want {
		t.Errorf("%q, %v", got, err)
	}
}

func TestARepeatPaysOnlyForTheMissingPart(t *testing.T) {
	r := enginetest.New(t)
	whole, err := speak(r, threeParts(), "whole.wav")
	r.Check(err)
	r.API.Script(func(sent simulator.Call) (b simulator.Behaviour) {
		if strings.Contains(sent.Prompt, "Three") {
			b.Fault = simulator.Truncated
		}
		return b
	})
	_, err = speak(r, threeParts(), "said.wav")
	r.WantError(err, call.APIError, "2 of the 3 parts are spoken and kept")

	r.API.Always(simulator.Behaviour{})
	again, err := r.Neighbour().GenerateSpeech(t.Context(), call.Caller{}, engine.GenerateSpeechRequest{Script: threeParts(), OutputPath: "said.wav"})
	r.Check(err)
	if r.WantRequests(3 + 3 + 1); !bytes.Equal(r.Read("said.wav"), r.Read("whole.wav")) || *again.Cost >= *whole.Cost {
		t.Errorf("%+v, %+v", again, again.Bill)
	}
	r.Check(enginetest.ErrorOf(speak(r, threeParts(), "said.wav")))
	r.WantRequests(3 + 3 + 1 + 3)
	r.WantHoldsCovered()
}

func TestOtherFormatsGoThroughFFmpeg(t *testing.T) {
	enginetest.NeedFFmpeg(t)
	r := enginetest.New(t)
	r.Write("script.txt", []byte("The build passed."))
	for path, kind := range map[string]string{"a.mp3": "audio/mp", "a.M4A": "audio/", "a.ogg": "audio/ogg"} {
		result, err := r.GenerateSpeech(t.Context(), call.Caller{}, engine.GenerateSpeechRequest{TextPath: "script.txt", OutputPath: path})
		r.Check(err)
		if saved := media.Examine(section(r.Read(path))); !strings.HasPrefix(saved.MIME, kind) || saved.MIME == "audio/wav" || result.DurationSeconds == 0 {
			t.Errorf("%s is %+v: %+v", path, saved, result)
		}
	}
}

func TestPartsHoldEveryWordInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
			"Go on. ", "\n", "\n\n", strings.Repeat("wörd ", 300), strings.Repeat("語", 1500), strings.Repeat("A sentence. ", 200),
		}), 0, 12).Draw(t, "pieces")
		text := "Start " + strings.Join(pieces, "")
		requests, err := speech.Script{Text: text}.Requests(&providers.Model{})
		var spoken strings.Builder
		for _, request := range requests {
			if part := request.Parts[0].Text; part == "" || len(part) > 4000 || part != strings.ToValidUTF8(part, "") {
				t.Fatalf("a part of %d bytes", len(part))
			}
			spoken.WriteString(request.Parts[0].Text)
		}
		if letters := strings.NewReplacer(" ", "", "\n", "").Replace; err != nil || letters(spoken.String()) != letters(text) {
			t.Fatalf("%d bytes became %d: %v", len(text), spoken.Len(), err)
		}
	})
}

func TestALongTextBreaksBetweenSentences(t *testing.T) {
	requests, _ := speech.Script{Text: strings.Repeat("This line is\nwrapped, as in an editor. ", 300)}.Requests(&providers.Model{})
	for _, request := range requests {
		if text := request.Parts[0].Text; len(requests) != 3 || !strings.HasPrefix(text, "This") || !strings.HasSuffix(text, "editor.") {
			t.Errorf("one of %d parts is %.20q…", len(requests), text)
		}
	}
}

func TestPiecesAreJoinedOrRefused(t *testing.T) {
	wav := speech.Piece{Data: section(append(media.WAVHeader(4, 16_000), "abcd"...))}
	bare := speech.Piece{MIME: "audio/L16; codec=pcm; rate=16000", Data: section([]byte("efgh"))}
	var joined strings.Builder
	if err := speech.Join(&joined, []speech.Piece{wav, bare}); err != nil || joined.String() != string(media.WAVHeader(8, 16_000))+"abcdefgh" {
		t.Errorf("%q, %v", joined.String(), err)
	}
	for cause, piece := range map[string]speech.Piece{
		"not as WAV":  {MIME: "audio/mpeg", Data: bare.Data},
		"both 16000":  {MIME: "audio/l16", Data: bare.Data},
		"stops short": {Data: section(append(media.WAVHeader(400, 16_000), "abcd"...))},
	} {
		if err := speech.Join(io.Discard, []speech.Piece{wav, piece}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", cause, err)
		}
	}
}

func TestHalfASpeechIsAFailureWithItsBill(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Fault: simulator.HalfPicture})
	_, err := speak(r, speech.Script{Text: "Hello"}, "a.wav")
	r.WantError(err, call.APIError, "stops short")
	if r.WantError(err, call.APIError, r.Rescued()[0].Path); call.AsError(err).Bill == nil {
		t.Error("the failure has no bill")
	}
}
