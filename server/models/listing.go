package models

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

const (
	// listingLife is how long OpenRouter's list is trusted before it is fetched again.
	listingLife = 24 * time.Hour
	// listingTimeout is how long a call waits for a new list before it makes do.
	listingTimeout = 10 * time.Second
)

// listing is OpenRouter's list of models as it is kept on disk, for every process.
type listing struct {
	BaseURL string
	Fetched time.Time
	Models  []providers.ListedModel
}

func (r *Registry) listingPath() string { return filepath.Join(r.home, "openrouter-models.json") }

// catalogueFor returns the models as a backend serves them. Only OpenRouter's
// differ from the catalogue's, by its own list. When that cannot be had, an old
// one serves, or else the catalogue alone: the call itself reports what is wrong.
func (r *Registry) catalogueFor(ctx context.Context, backend providers.Backend, settings call.Settings) (*providers.Catalogue, error) {
	catalogue, err := r.catalogueOf(settings)
	if err != nil || !backend.Descriptor().ListsPrices {
		return catalogue, err
	}
	var kept listing
	if content, _ := os.ReadFile(r.listingPath()); json.Unmarshal(content, &kept) != nil || kept.BaseURL != settings.BaseURLs[backend] {
		kept = listing{}
	}
	if r.now().Sub(kept.Fetched).Abs() > listingLife {
		fresh, err, _ := r.fetching.Do(r.listingPath(), func() (any, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listingTimeout) // others may be waiting for it
			defer cancel()
			return r.fetchListing(ctx, backend, settings)
		})
		if err == nil {
			kept.Models = fresh.([]providers.ListedModel)
		}
	}
	return catalogue.OnOpenRouter(kept.Models), nil
}

// fetchListing asks a backend which models it serves, at no cost.
func (r *Registry) fetchListing(ctx context.Context, backend providers.Backend, settings call.Settings) ([]providers.ListedModel, error) {
	credential, err := r.Credential(ctx, backend)
	if err != nil {
		return nil, err
	}
	adapter, err := r.connect(credential, settings)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, call.FreeRequestTimeout)
	defer cancel()
	models, err := adapter.ListModels(ctx)
	if err != nil {
		return nil, call.AsError(err)
	}
	if backend.Descriptor().ListsPrices && os.MkdirAll(r.home, 0o700) == nil {
		_ = files.WriteAtomic(r.listingPath(), 0o600, func(w io.Writer) error { // unsaved, it is only fetched again
			return json.NewEncoder(w).Encode(listing{settings.BaseURLs[backend], r.now(), models})
		})
	}
	return models, nil
}
