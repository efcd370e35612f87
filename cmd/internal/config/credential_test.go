package config

import (
	"context"
	"errors"
	"testing"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

func TestCredential(t *testing.T) {
	const repository = "GEMDECK_BACKEND=vertex\nGCP_PROJECT_ID=theirs\nGCP_LOCATION=eu\nGEMINI_API_KEY=theirs\nOPENROUTER_API_KEY=theirs"
	tests := []struct {
		name            string
		user            user
		stored, backend providers.Backend // stored names the backend whose key is in the vault
		want            call.Credential
	}{
		{"none", user{}, "", "", call.Credential{}},
		{"environment first", user{env: env{"GOOGLE_API_KEY": "b", "GEMINI_API_KEY": `"a"`}}, providers.Gemini, "",
			call.Credential{Backend: providers.Gemini, Key: "a", Source: "GEMINI_API_KEY", Variable: "GEMINI_API_KEY"}},
		{"placeholder", user{env: env{"GEMINI_API_KEY": "${GEMINI_API_KEY}"}, dotEnv: repository}, providers.Gemini, "",
			call.Credential{Backend: providers.Gemini, Key: "stored", Source: "encrypted file"}},
		{".env last", user{dotEnv: "GOOGLE_AI_API_KEY=k"}, "", "", call.Credential{Backend: providers.Gemini, Key: "k", Source: ".env", Variable: "GOOGLE_AI_API_KEY in .env"}},
		{".env picks a backend when logged out", user{dotEnv: repository}, "", "",
			call.Credential{Backend: providers.Vertex, Project: "theirs", Location: "eu", Source: ".env"}},
		{".env adds nothing to a stored key", user{dotEnv: repository}, providers.OpenRouter, providers.Gemini, call.Credential{}},
		{".env adds nothing to a variable", user{env: env{"GEMINI_API_KEY": "a"}, dotEnv: repository}, "", providers.Vertex, call.Credential{}},
		{".env does not move a stored project", user{file: `vertex.project = "mine"`, dotEnv: repository}, "", "",
			call.Credential{Backend: providers.Vertex, Project: "mine", Location: "global", Source: "config.toml"}},
		{"the only credential is the default", user{}, providers.OpenRouter, "", call.Credential{Backend: providers.OpenRouter, Key: "stored", Source: "encrypted file"}},
		{"a shell's project alone is not", user{env: env{"GOOGLE_CLOUD_PROJECT": "work"}}, "", "", call.Credential{}},
		{"but serves when asked for", user{env: env{"GOOGLE_CLOUD_PROJECT": "work"}}, "", providers.Vertex,
			call.Credential{Backend: providers.Vertex, Project: "work", Location: "global", Source: "GOOGLE_CLOUD_PROJECT"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := tt.user.store(t)
			load(t, s)
			s.hasKey = func(backend string) bool { return backend == string(tt.stored) }
			got, err := s.Credential(t.Context(), tt.backend, func(_ context.Context, backend string) (key, where string, err error) {
				if backend == string(tt.stored) {
					return "stored", "encrypted file", nil
				}
				return "", "", nil
			})
			if tt.want == (call.Credential{}) {
				if !errors.Is(err, ErrNoCredential) {
					t.Errorf("got %+v, %v; want none", got, err)
				}
			} else if err != nil || got != tt.want {
				t.Errorf("got %+v, %v; want %+v", got, err, tt.want)
			}
		})
	}
}

func TestKeysAreNeverListed(t *testing.T) {
	entries, err := user{env: env{"GEMINI_API_KEY": "secret", "OPENROUTER_API_KEY": "secret"}}.store(t).List()
	must(t, err)
	for _, e := range entries {
		if e.Value == "secret" {
			t.Errorf("%s is listed", e.Key)
		}
	}
}

func TestAPastedKeyIsTakenFromItsLine(t *testing.T) {
	for _, pasted := range []string{"k-1=", "\ufeff 'k-1='\r\n", "GEMINI_API_KEY=k-1=", `export OPENROUTER_API_KEY="k-1="`, `$env:gemini_api_key = 'k-1='`} {
		if key, err := CleanKey(pasted); key != "k-1=" || err != nil {
			t.Errorf("%q gave %q, %v", pasted, key, err)
		}
	}
}
