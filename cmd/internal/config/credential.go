package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// ErrNoCredential says that a backend has no credential from any source.
var ErrNoCredential = errors.New("no credential")

// Credential returns the credential for backend, or for the default one when
// backend is "". It calls stored only when the environment has no key.
func (s *Store) Credential(ctx context.Context, backend providers.Backend, stored func(ctx context.Context, backend string) (key, where string, err error)) (call.Credential, error) {
	r := s.current()
	backend, err := providers.ParseBackend(string(cmp.Or(backend, r.Backend)))
	if err != nil {
		return call.Credential{}, fmt.Errorf("the backend %w", err)
	}
	c := call.Credential{Backend: backend}
	if backend.Descriptor().UsesProject {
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
		if c.Key, c.Source, err = stored(ctx, string(backend)); err != nil || c.Key != "" {
			return c, err
		}
	}
	if given.Value == "" {
		return c, ErrNoCredential
	}
	c.Source, c.Variable = given.place(), given.Origin()
	if c.Key, err = CleanKey(given.Value); err != nil {
		return c, fmt.Errorf("%s: %w", given.Origin(), err)
	}
	return c, nil
}

// CleanKey returns an API key without the variable's name, quotes, spaces and
// byte order mark that come with pasting or piping it.
func CleanKey(text string) (string, error) {
	key := strings.TrimSpace(decodeText(text))
	if name, value, ok := strings.Cut(key, "="); ok && strings.HasSuffix(strings.ToUpper(strings.TrimSpace(name)), "_API_KEY") {
		key = strings.TrimSpace(value)
	}
	key = strings.Trim(key, `"'`)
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
func (r *resolved) firstCredential(in inputs) providers.Backend {
	for _, backend := range providers.Descriptors() {
		found := slices.Contains(strings.Fields(in.storedKeys), string(backend.Name)) || r.entries[apiKey(backend.Name)].Value != ""
		if project := r.entries[KeyVertexProject]; backend.UsesProject && project.Value != "" {
			// Many shells export a Google Cloud project for other work, so one that
			// comes from a variable counts only beside another sign of intent.
			found = project.Source == FromFile || r.Backend == backend.Name || r.entries[KeyVertexFile].Value != ""
		}
		if found {
			return backend.Name
		}
	}
	return ""
}
