package providers_test

import (
	"regexp"
	"testing"

	"github.com/gemdeck/gemdeck/providers"
)

func TestEveryBackendCanBeSignedInTo(t *testing.T) {
	for _, d := range providers.Descriptors() {
		if d.Title == "" || d.CredentialName == "" || d.CredentialHelp == "" || d.SignInHelp == "" || d.URL == "" || d.URLVariable == "" {
			t.Errorf("%s lacks a name, an address or help: %+v", d.Name, d)
		}
		if takesKey := len(d.KeyVariables) > 0 && d.KeyPage != "" && d.KeyPattern != ""; takesKey == d.UsesProject {
			t.Errorf("%s must take either a key or a project", d.Name)
		}
		if _, err := regexp.Compile(d.KeyPattern); err != nil {
			t.Errorf("%s: %v", d.Name, err)
		}
	}
}

func TestParseBackend(t *testing.T) {
	for name, want := range map[string]providers.Backend{"AIS": providers.Gemini, "Vertex\n": providers.Vertex, "openrouter": providers.OpenRouter} {
		if got, err := providers.ParseBackend(name); got != want || err != nil {
			t.Errorf("%q means %q (%v), want %q", name, got, err, want)
		}
	}
	const want = "must be gemini, vertex or openrouter"
	if _, err := providers.ParseBackend("openai"); err == nil || err.Error() != want {
		t.Errorf("an unknown backend gives %v, want %q", err, want)
	}
}
