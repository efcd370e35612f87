package cli

import (
	"context"
	"errors"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/secrets"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// engineConfig presents the stored settings and credentials as an [call.Config].
type engineConfig struct {
	store *config.Store
	vault *secrets.Vault
}

func (c engineConfig) Settings() (call.Settings, error) {
	s, err := c.store.Load()
	settings := call.Settings{
		Limit: (*usage.Money)(s.Limit), LimitErr: s.LimitErr, Paused: s.Paused, Zone: s.Zone,
		Backend: providers.Backend(s.Backend), Retries: s.Retries,
		Models:    make(map[call.Task]call.Default, len(s.Models)),
		Overrides: make(map[string]providers.Override, len(s.Catalogue)),
		BaseURLs: map[providers.Backend]string{
			providers.Gemini: s.GeminiURL, providers.Vertex: s.VertexURL, providers.OpenRouter: s.OpenRouterURL,
		},
		OutputDir: s.OutputDir, ProjectDir: s.ProjectDir, AllowedRoots: s.AllowedRoots, AllowPrivateURLs: s.AllowPrivateURLs,
		MaxLongEdge: s.MaxLongEdge, Wait: s.Wait, NoUsageLog: s.NoUsageLog,
	}
	for task, model := range s.Models {
		settings.Models[call.Task(task)] = call.Default{Model: model.ID, Source: string(model.Source), ByOwner: model.Source.Trusted()}
	}
	for id, override := range s.Catalogue {
		settings.Overrides[id] = providers.Override(override)
	}
	return settings, err
}

func (c engineConfig) Credential(ctx context.Context, backend providers.Backend) (call.Credential, error) {
	found, err := c.store.Credential(ctx, string(backend), c.vault.Get)
	if errors.Is(err, config.ErrNoCredential) {
		return call.Credential{Backend: backend}, nil
	}
	return engineCredential(found), err
}

func engineCredential(c config.Credential) call.Credential {
	return call.Credential{
		Backend: providers.Backend(c.Backend), Key: c.Key,
		Project: c.Project, Location: c.Location, File: c.File, Source: c.Source,
	}
}
