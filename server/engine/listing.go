package engine

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/files"
)

const (
	// listingLife is how long OpenRouter's list is trusted before it is fetched again.
	listingLife = 24 * time.Hour
	// listingPatience is how long a call waits for a new list before it makes do.
	listingPatience = 10 * time.Second
)

// listing is OpenRouter's list of models as it is kept on disk, for every process.
type listing struct {
	BaseURL string
	Fetched time.Time
	Models  []providers.ListedModel
}

func (e *Engine) listingPath() string { return filepath.Join(e.opts.Home, "openrouter-models.json") }

// catalogueFor returns the models as a backend serves them. Only OpenRouter's
// differ from the catalogue's, by its own list. When that cannot be had, an old
// one serves, or else the catalogue alone: the call itself reports what is wrong.
func (e *Engine) catalogueFor(ctx context.Context, backend providers.Backend, settings Settings) (*providers.Catalogue, error) {
	catalogue, err := settings.catalogue()
	if err != nil || backend != providers.OpenRouter {
		return catalogue, err
	}
	var kept listing
	if content, _ := os.ReadFile(e.listingPath()); json.Unmarshal(content, &kept) != nil || kept.BaseURL != settings.BaseURLs[backend] {
		kept = listing{}
	}
	if time.Since(kept.Fetched).Abs() > listingLife {
		fresh, err, _ := e.identical.Do(e.listingPath(), func() (any, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listingPatience) // others may be waiting for it
			defer cancel()
			return e.fetchListing(ctx, backend, settings)
		})
		if err == nil {
			kept.Models = fresh.([]providers.ListedModel)
		}
	}
	return catalogue.OnOpenRouter(kept.Models), nil
}

// fetchListing asks a backend which models it serves, at no cost.
func (e *Engine) fetchListing(ctx context.Context, backend providers.Backend, settings Settings) ([]providers.ListedModel, error) {
	credential, err := e.credential(ctx, backend)
	if err != nil {
		return nil, err
	}
	adapter, err := e.adapter(credential, settings)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, freeRequestTimeout)
	defer cancel()
	models, err := adapter.ListModels(ctx)
	if err != nil {
		return nil, AsError(err)
	}
	if backend == providers.OpenRouter && os.MkdirAll(e.opts.Home, 0o700) == nil {
		_ = files.WriteAtomic(e.listingPath(), 0o600, func(w io.Writer) error { // unsaved, it is only fetched again
			return json.NewEncoder(w).Encode(listing{settings.BaseURLs[backend], time.Now(), models})
		})
	}
	return models, nil
}
