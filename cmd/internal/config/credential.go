package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrNoCredential says that a backend has no credential from any source.
var ErrNoCredential = errors.New("no credential")

// A Credential is what a backend needs to accept a request: a key, or for
// Vertex AI a project and a location, with File empty for Google's default.
type Credential struct {
	Backend                 string
	Key                     string
	Project, Location, File string
	Source                  string // for people: "GEMINI_API_KEY", "keyring", ".env"
}

// Credential returns the credential for backend, or for the default one when
// backend is "". It calls stored only when the environment has no key.
func (s *Store) Credential(ctx context.Context, backend string, stored func(ctx context.Context, backend string) (key, where string, err error)) (Credential, error) {
	r := s.current()
	backend, err := ParseBackend(cmp.Or(backend, r.Backend))
	if err != nil {
		return Credential{}, fmt.Errorf("the backend %w", err)
	}
	c := Credential{Backend: backend}
	if backend == Vertex {
		project := r.entries[KeyVertexProject]
		if project.Value == "" {
			return c, ErrNoCredential
		}
		c.Project, c.Source = project.Value, project.place()
		c.Location, c.File = r.entries[KeyVertexLocation].Value, r.entries[KeyVertexFile].Value
		return c, nil
	}

	given := r.entries[apiKey(backend)]
	if given.Source != FromEnvironment {
		if c.Key, c.Source, err = stored(ctx, backend); err != nil || c.Key != "" {
			return c, err
		}
	}
	if given.Value == "" {
		return c, ErrNoCredential
	}
	c.Source = given.place()
	if c.Key, err = CleanKey(given.Value); err != nil {
		return c, fmt.Errorf("%s: %w", given.Origin(), err)
	}
	return c, nil
}

// CleanKey returns an API key without the quotes, spaces and byte order mark
// that come with pasting or piping it.
func CleanKey(text string) (string, error) {
	key := strings.Trim(strings.TrimSpace(decodeText(text)), `"'`)
	if key == "" {
		return "", errors.New("the key is empty")
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("the key holds a space or a character that no key has: copy it again")
	}
	return key, nil
}

// place is the variable that gave the value, or else the file.
func (e Entry) place() string {
	if e.Source == FromEnvironment {
		return e.Variable
	}
	return string(e.Source)
}

// firstCredential returns the first backend that has a credential, or "".
func (r *resolved) firstCredential(in inputs) string {
	// Many shells export a Google Cloud project for other work, so one that
	// comes from a variable counts only beside another sign of intent.
	project := r.entries[KeyVertexProject]
	meant := project.Source == FromFile || r.Backend == Vertex || r.entries[KeyVertexFile].Value != ""
	switch {
	case in.geminiKey || r.entries[apiKey(Gemini)].Value != "":
		return Gemini
	case project.Value != "" && meant:
		return Vertex
	case in.openRouterKey || r.entries[apiKey(OpenRouter)].Value != "":
		return OpenRouter
	}
	return ""
}
