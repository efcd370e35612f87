package models

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// ListRequest filters the models. The zero value lists all that can be called.
type ListRequest struct {
	Capability string `json:"capability"`
	Provider   string `json:"provider"`
	// IncludePaid defaults to true. False keeps the models that have a free tier.
	IncludePaid *bool `json:"include_paid"`
	// Live compares the catalogue with the own list of Provider, or of the default backend.
	Live bool `json:"live"`
}

// List is the models with their prices, and the defaults.
type List struct {
	Models     []Info                     `json:"models"`
	Defaults   map[call.Task]call.Default `json:"defaults"`
	PricesAsOf string                     `json:"prices_as_of"`
	// Live is the backend whose own list was read.
	Live providers.Backend `json:"live,omitempty"`
	// OtherVendors are the ids on OpenRouter that are not Google's: too many to describe.
	OtherVendors []string `json:"other_vendors,omitempty"`
}

// Listing says how a model stands in a backend's own list.
type Listing string

// The outcomes of comparing the catalogue with a backend's list.
const (
	Served         Listing = "served"
	NotServed      Listing = "not_served"
	NotInCatalogue Listing = "not_in_catalogue"
)

// Info describes one model.
type Info struct {
	ID           string                 `json:"id"`
	Status       providers.Status       `json:"status"`
	Capabilities []providers.Capability `json:"capabilities"`
	Backends     []providers.Backend    `json:"backends"`
	// Rates is in USD per million tokens, or per second where the name says so. It is nil when unpriced.
	Rates map[string]float64 `json:"usd_per_million_tokens"`
	// PerImage is the price of one picture in USD, by size.
	PerImage     map[string]float64 `json:"usd_per_image,omitempty"`
	FreeTier     bool               `json:"free_tier,omitempty"`
	Premium      bool               `json:"premium,omitempty"`
	ShutdownDate string             `json:"shutdown_date,omitempty"`
	Replacement  string             `json:"replacement,omitempty"`
	// Listing is set in a live list.
	Listing Listing `json:"listing,omitempty"`

	// Purpose and Typical are for the owner's choice among models. Typical is nil when unpriced.
	Purpose string       `json:"-"`
	Typical *usage.Money `json:"-"`
}

// OutputPrice is what the model's main product costs at its usual size, and the unit that it is sold by.
func (m Info) OutputPrice() (usd float64, unit string) {
	switch {
	case m.Rates == nil:
		return 0, "unpriced"
	case len(m.PerImage) > 0:
		return cmp.Or(m.PerImage[UsualImageSize], slices.Min(slices.Collect(maps.Values(m.PerImage)))), "/image"
	case m.Rates["second_720p"] > 0:
		return m.Rates["second_720p"], "/second"
	case slices.Contains(m.Capabilities, providers.CanGenerateVideo):
		return m.Rates["output_video"], "/1M video"
	case slices.Contains(m.Capabilities, providers.CanSpeak):
		return m.Rates["output_audio"], "/1M audio"
	}
	return m.Rates["output"], "/1M"
}

// List lists the catalogue's models that can be called today.
func (r *Registry) List(ctx context.Context, req ListRequest) (*List, error) {
	settings, err := call.ReadSettings(r.config)
	if err != nil {
		return nil, err
	}
	catalogue, err := r.catalogueOf(settings)
	if err != nil {
		return nil, err
	}
	if req.Live {
		req.Provider = cmp.Or(req.Provider, string(settings.Backend))
	}
	backend, matches, err := req.filter()
	if err != nil {
		return nil, err
	}
	var listed []providers.ListedModel
	if req.Live {
		if listed, err = r.fetchListing(ctx, backend, settings); err != nil {
			return nil, err
		}
	}
	list := &List{Models: []Info{}, Defaults: r.Defaults(settings), PricesAsOf: catalogue.Date()}
	if req.Live {
		list.Live = backend
	}
	for _, info := range compare(catalogue, backend, listed, r.now()) {
		switch {
		case !matches(info):
		case info.Listing == NotInCatalogue && strings.Contains(info.ID, "/"):
			list.OtherVendors = append(list.OtherVendors, info.ID)
		default:
			list.Models = append(list.Models, info)
		}
	}
	return list, nil
}

// compare describes the catalogue's models, and then those that only the backend's list has, if it was read.
func compare(catalogue *providers.Catalogue, backend providers.Backend, listed []providers.ListedModel, now time.Time) []Info {
	view := catalogue
	if backend.Descriptor().ListsPrices {
		view = catalogue.OnOpenRouter(listed)
	}
	var known, unknown []Info
	served := map[*providers.Model]bool{}
	for _, entry := range listed {
		if m, ok := catalogue.Find(entry.ID); ok {
			served[m] = true
			continue
		}
		m, described := view.Find(entry.ID)
		if !described {
			m = &providers.Model{ID: entry.ID, Status: providers.Listed, Capabilities: []providers.Capability{}, Backends: []providers.Backend{backend}}
		} else if len(m.Capabilities) == 0 {
			continue // no tool can use it
		}
		info := describe(m, now)
		info.Listing, info.PerImage = NotInCatalogue, nil // its picture's tokens are only a bound
		unknown = append(unknown, info)
	}
	for _, m := range catalogue.Models() {
		if m.Status == providers.Retired || m.Status == providers.Routed {
			continue
		}
		offered, _ := view.Find(m.ID)
		info := describe(offered, now)
		if info.Backends = m.Backends; served[m] {
			info.Listing = Served
		} else if listed != nil {
			info.Listing = NotServed
		}
		known = append(known, info)
	}
	return append(known, unknown...)
}

func (req ListRequest) filter() (backend providers.Backend, matches func(Info) bool, err error) {
	var capability providers.Capability
	if req.Capability != "" {
		capability, err = call.OneOf("capability", req.Capability, providers.Capabilities())
	}
	if req.Provider != "" && err == nil {
		backend, err = call.OneOf("provider", req.Provider, providers.Backends())
	}
	return backend, func(m Info) bool {
		return (capability == "" || slices.Contains(m.Capabilities, capability)) &&
			(backend == "" || slices.Contains(m.Backends, backend)) &&
			(req.IncludePaid == nil || *req.IncludePaid || m.FreeTier)
	}, err
}

func describe(m *providers.Model, now time.Time) Info {
	info := Info{
		ID: m.ID, Purpose: m.Purpose, Status: m.Status, Capabilities: m.Capabilities, Backends: m.Backends,
		FreeTier: m.FreeTier, Premium: m.Premium(now), ShutdownDate: m.ShutdownDate, Replacement: m.Replacement,
	}
	if price, ok := m.PriceOn(now); ok {
		info.Rates, info.PerImage = price.Rates(), map[string]float64{}
		info.Typical = new(typicalCost(m, price))
		for size, tokens := range m.ImageTokens {
			info.PerImage[size] = float64(price.Cost(providers.Usage{OutputImage: tokens})) / 1e9
		}
	}
	return info
}
