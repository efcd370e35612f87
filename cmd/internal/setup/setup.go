// Package setup holds the steps that make gemdeck ready for use: a credential, limits and
// the clients' entries. The steps print nothing and ask nothing. That is left to whoever runs them.
package setup

import (
	"context"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/credentials"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// Steps are the steps that change gemdeck's own settings.
type Steps struct {
	Settings    *config.Store
	Credentials *credentials.Store
}

// FindCredential returns the stored credential of backend, which every client's
// server finds, or else one from a variable. Without either it returns [config.ErrNoCredential].
func (s Steps) FindCredential(ctx context.Context, backend providers.Backend) (c call.Credential, stored bool, err error) {
	if c, err = s.Credentials.With(s.Settings.Stored()).Find(ctx, backend); err == nil {
		return c, true, nil
	}
	// A credential in a .env file is the repository's, so this looks away from the project.
	c, err = s.Credentials.With(s.Settings.WithoutProject()).Find(ctx, backend)
	return c, false, err
}

// AdoptCredential tests c and makes its backend the default. Unless c is stored already, it stores c and says where.
func (s Steps) AdoptCredential(ctx context.Context, c call.Credential, stored bool) (storedIn string, err error) {
	result := &credentials.Result{}
	if stored {
		_, err = s.Credentials.Verify(ctx, c)
	} else {
		result, err = s.Credentials.Save(ctx, c)
	}
	if err != nil {
		return "", err
	}
	if settings, _ := s.Settings.Stored().Load(); settings.Backend != c.Backend {
		err = s.Settings.SetAll(map[string]*string{config.KeyBackend: new(string(c.Backend))})
	}
	return result.StoredIn, err
}
