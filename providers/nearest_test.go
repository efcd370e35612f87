package providers_test

import (
	"testing"

	"github.com/gemdeck/gemdeck/providers"
)

func TestAMistypedModelIsToldTheNearest(t *testing.T) {
	catalogue, err := providers.NewCatalogue(nil)
	if err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{
		"nano-banan":         " Did you mean gemini-nano-banana-2.1?",
		"nano-banana-3":      " Did you mean gemini-nano-banana-3?",
		"gemini-3-pro-imgae": " Did you mean gemini-3-pro-image?",
		"gemini-3-pro-image": "",
		"gpt-5":              "",
	} {
		if got := catalogue.DidYouMean(typed); got != want {
			t.Errorf("%s: %q, want %q", typed, got, want)
		}
	}
}
