package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
)

// These steps print nothing and ask nothing, so that login, setup and the dashboard can share them.

// signIn is the outcome of storing a credential.
type signIn struct {
	Backend  string   `json:"backend"`
	StoredIn string   `json:"stored_in,omitempty"`
	Warnings []string `json:"warnings"`
}

// verifyCredential tidies c and tests it against its backend, at no cost.
func (a *app) verifyCredential(ctx context.Context, c config.Credential) (_ config.Credential, err error) {
	if c.Backend != config.Vertex {
		if c.Key, err = config.CleanKey(c.Key); err != nil {
			return c, exit.Usagef("%v", err)
		}
		return c, a.engine.CheckCredential(ctx, engineCredential(c))
	}
	c = a.withVertexDefaults(c)
	if c.Project == "" {
		return c, exit.Usagef("Vertex AI needs a Google Cloud project id; pass --project")
	}
	for name, value := range vertexSettings(&c) {
		if *value == "" {
			continue
		}
		if *value, err = a.config.Check(name, *value); err != nil {
			return c, exit.Usagef("%v", err)
		}
	}
	return c, a.engine.CheckCredential(ctx, engineCredential(c))
}

// storeCredential verifies c and, only if it works, stores it for every process.
func (a *app) storeCredential(ctx context.Context, c config.Credential) (*signIn, error) {
	c, err := a.verifyCredential(ctx, c)
	if err != nil {
		return nil, err
	}
	result := &signIn{Backend: c.Backend, Warnings: []string{}}
	if c.Backend == config.Vertex {
		changes := vertexSettings(&c)
		if c.File == "" {
			changes[config.KeyVertexFile] = nil
		}
		result.StoredIn, err = string(config.FromFile), a.config.SetAll(changes)
	} else {
		result.StoredIn, err = a.vault.Set(ctx, c.Backend, c.Key)
	}
	if err != nil {
		return nil, exit.WriteFailure(err)
	}

	used, err := a.config.Credential(ctx, c.Backend, a.vault.Get)
	if c.Source = used.Source; err == nil && used != c {
		result.Warnings = append(result.Warnings, "the environment gives another credential ("+used.Source+"), which wins while it is set")
	}
	if settings, _ := a.config.Load(); settings.Backend != c.Backend {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("the default backend is still %s; `gemdeck config set backend %s` changes it", settings.Backend, c.Backend))
	}
	return result, nil
}

// hasStoredCredential reports whether there is anything for removeCredential to remove.
func (a *app) hasStoredCredential(backend string) bool {
	if backend == config.Vertex {
		return a.config.Stores(config.KeyVertexProject)
	}
	return a.vault.Has(backend)
}

// removeCredential undoes storeCredential.
func (a *app) removeCredential(ctx context.Context, backend string) error {
	if backend != config.Vertex {
		return exit.WriteFailure(a.vault.Delete(ctx, backend))
	}
	return exit.WriteFailure(a.config.SetAll(map[string]*string{
		config.KeyVertexProject: nil, config.KeyVertexLocation: nil, config.KeyVertexFile: nil,
	}))
}

// withVertexDefaults fills c's gaps from the user's own settings and variables, never from a .env file.
func (a *app) withVertexDefaults(c config.Credential) config.Credential {
	for name, value := range vertexSettings(&c) {
		if entry, _ := a.config.Get(name); entry.Source.Trusted() {
			*value = cmp.Or(*value, entry.Value)
		}
	}
	c.Location = cmp.Or(c.Location, config.DefaultLocation)
	return c
}

// vertexSettings pairs the parts of a Vertex AI credential with the settings that store them.
func vertexSettings(c *config.Credential) map[string]*string {
	return map[string]*string{
		config.KeyVertexProject: &c.Project, config.KeyVertexLocation: &c.Location, config.KeyVertexFile: &c.File,
	}
}
