package cli

import (
	"context"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/credentials"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/tui"
	"github.com/gemdeck/gemdeck/usage"
)

// dashboardConfig presents the settings and credentials as a [tui.Config].
type dashboardConfig struct {
	*credentials.Store
	settings *config.Store
}

func (c dashboardConfig) List() ([]tui.Setting, error) {
	entries, err := c.settings.List()
	list := make([]tui.Setting, len(entries))
	for i, e := range entries {
		list[i] = tui.Setting{Key: e.Key, Label: e.Label, Value: e.Value, Help: e.Help, Origin: e.Origin()}
	}
	return list, err
}

func (c dashboardConfig) Set(key, value string) error { return c.settings.Set(key, value) }
func (c dashboardConfig) Unset(key string) error      { return c.settings.Unset(key) }

func (c dashboardConfig) SetLimit(scope usage.Scope, period usage.Period, amount *usage.Money) error {
	return c.settings.SetLimit(scope, period, amount)
}

func (c dashboardConfig) SetPaused(scope usage.Scope, paused bool) error {
	return c.settings.SetPaused(scope, paused)
}

func (c dashboardConfig) SignIn(ctx context.Context, given call.Credential) (where string, warnings []string, err error) {
	result, err := c.Save(ctx, given)
	if err != nil {
		return "", nil, err
	}
	return result.StoredIn, result.Warnings, nil
}

func (c dashboardConfig) SignOut(ctx context.Context, backend providers.Backend) error {
	return c.Remove(ctx, backend)
}
