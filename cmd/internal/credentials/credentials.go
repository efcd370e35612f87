// Package credentials tests, stores and removes each backend's credential. It prints
// nothing and asks nothing, so that the commands and the dashboard can share it.
package credentials

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/secrets"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// A Store keeps keys in the vault, and a Google Cloud project in the settings.
type Store struct {
	settings *config.Store
	vault    *secrets.Vault
	test     func(context.Context, call.Credential) error
}

// New returns a store that tries a credential against its backend by calling test.
func New(settings *config.Store, vault *secrets.Vault, test func(context.Context, call.Credential) error) *Store {
	return &Store{settings, vault, test}
}

// With returns the same store, seen through other settings.
func (s *Store) With(settings *config.Store) *Store { return New(settings, s.vault, s.test) }

// Find returns the credential in force for backend, or [config.ErrNoCredential].
func (s *Store) Find(ctx context.Context, backend providers.Backend) (call.Credential, error) {
	return s.settings.Credential(ctx, backend, s.vault.Get)
}

// Settings returns the settings in force. With Credential, it makes the store the engine's [call.Config].
func (s *Store) Settings() (call.Settings, error) { return s.settings.Load() }

// Credential is Find, but takes a missing credential for one without a source.
func (s *Store) Credential(ctx context.Context, backend providers.Backend) (call.Credential, error) {
	found, err := s.Find(ctx, backend)
	if errors.Is(err, config.ErrNoCredential) {
		return found, nil
	}
	return found, err
}

// SignedIn reports whether the default backend has a credential.
func (s *Store) SignedIn() bool {
	// Asking the keyring could raise its prompt, so a stored key is only known to exist.
	found, _ := s.settings.Credential(context.Background(), "", func(_ context.Context, backend string) (key, where string, _ error) {
		if s.vault.Has(backend) {
			return "locked", "stored", nil
		}
		return "", "", nil
	})
	return found.Source != ""
}

// Test tries c against its backend as it is, at no cost.
func (s *Store) Test(ctx context.Context, c call.Credential) error { return s.test(ctx, c) }

// Result is the outcome of storing a credential.
type Result struct {
	Backend  providers.Backend `json:"backend"`
	StoredIn string            `json:"stored_in,omitempty"`
	Warnings []string          `json:"warnings"`
}

// Verify tidies c and tests it against its backend, at no cost.
func (s *Store) Verify(ctx context.Context, c call.Credential) (_ call.Credential, err error) {
	backend := c.Backend.Descriptor()
	if !backend.UsesProject {
		if c.Key, err = config.CleanKey(c.Key); err != nil {
			return c, exit.Usagef("%v", err)
		}
		return c, s.test(ctx, c)
	}
	c = s.WithProjectDefaults(c)
	if c.Project == "" {
		return c, exit.Usagef("%s needs a Google Cloud project id; pass --project", backend.Title)
	}
	for name, value := range projectSettings(&c) {
		if *value == "" {
			continue
		}
		if *value, err = s.settings.Check(name, *value); err != nil {
			return c, exit.Usagef("%v", err)
		}
	}
	return c, s.test(ctx, c)
}

// Save verifies c and, only if it works, stores it for every process.
func (s *Store) Save(ctx context.Context, c call.Credential) (*Result, error) {
	c, err := s.Verify(ctx, c)
	if err != nil {
		return nil, err
	}
	result := &Result{Backend: c.Backend, Warnings: []string{}}
	if c.Backend.Descriptor().UsesProject {
		changes := projectSettings(&c)
		if c.File == "" {
			changes[config.KeyVertexFile] = nil
		}
		result.StoredIn, err = string(config.FromFile), s.settings.SetAll(changes)
	} else {
		result.StoredIn, err = s.vault.Set(ctx, string(c.Backend), c.Key)
	}
	if err != nil {
		return nil, exit.WriteFailure(err)
	}

	used, err := s.settings.Credential(ctx, c.Backend, s.vault.Get)
	if c.Source, c.Variable = used.Source, used.Variable; err == nil && used != c {
		result.Warnings = append(result.Warnings, "the environment gives another credential ("+used.Source+"), which wins while it is set")
	}
	if settings, _ := s.settings.Load(); settings.Backend != c.Backend {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("the default backend is still %s; `gemdeck config set backend %s` changes it", settings.Backend, c.Backend))
	}
	return result, nil
}

// Has reports whether there is anything for Remove to remove.
func (s *Store) Has(backend providers.Backend) bool {
	if backend.Descriptor().UsesProject {
		return s.settings.Stores(config.KeyVertexProject)
	}
	return s.vault.Has(string(backend))
}

// Remove undoes Save.
func (s *Store) Remove(ctx context.Context, backend providers.Backend) error {
	if !backend.Descriptor().UsesProject {
		return exit.WriteFailure(s.vault.Delete(ctx, string(backend)))
	}
	return exit.WriteFailure(s.settings.SetAll(map[string]*string{
		config.KeyVertexProject: nil, config.KeyVertexLocation: nil, config.KeyVertexFile: nil,
	}))
}

// WithProjectDefaults fills c's gaps from the user's own settings and variables, never from a .env file.
func (s *Store) WithProjectDefaults(c call.Credential) call.Credential {
	for name, value := range projectSettings(&c) {
		if entry, _ := s.settings.Get(name); entry.Source.Trusted() {
			*value = cmp.Or(*value, entry.Value)
		}
	}
	c.Location = cmp.Or(c.Location, config.DefaultLocation)
	return c
}

// projectSettings pairs the parts of a project credential with the settings that store them.
func projectSettings(c *call.Credential) map[string]*string {
	return map[string]*string{
		config.KeyVertexProject: &c.Project, config.KeyVertexLocation: &c.Location, config.KeyVertexFile: &c.File,
	}
}
