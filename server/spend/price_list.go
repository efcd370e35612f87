package spend

import (
	"context"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/openrouter"
	"github.com/gemdeck/gemdeck/server/call"
)

// PublicPrices reads OpenRouter's list of models, which is free and needs no credential.
func PublicPrices(ctx context.Context, settings call.Settings) ([]providers.ListedModel, error) {
	ctx, cancel := context.WithTimeout(ctx, call.FreeRequestTimeout)
	defer cancel()
	return openrouter.PublicModels(ctx, settings.BaseURLs[providers.OpenRouter])
}
