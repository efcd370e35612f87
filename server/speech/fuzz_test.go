package speech_test

import (
	"testing"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/speech"
)

func FuzzDialogue(f *testing.F) {
	f.Add(threeParts().Text)
	f.Fuzz(func(t *testing.T, text string) {
		requests, err := speech.Script{Text: text, Voices: threeParts().Voices}.Requests(&providers.Model{})
		if err == nil && len(requests) == 0 {
			t.Error("nothing is spoken, and nothing is wrong")
		}
		for _, request := range requests {
			if n := len(request.Speakers); (n == 0) == (request.Voice == "") || n != 0 && n != providers.MaxSpeakers || request.Parts[0].Text == "" {
				t.Errorf("%+v", request)
			}
		}
	})
}
