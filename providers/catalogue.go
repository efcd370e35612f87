package providers

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Catalogue is the dated list of models and prices, with the user's overrides.
type Catalogue struct {
	date   string
	models []*Model
	byName map[string]*Model // by id and alias; retired models are only here
}

// NewCatalogue returns the built-in catalogue, extended and repriced by overrides.
func NewCatalogue(overrides map[string]Override) (*Catalogue, error) {
	return NewUpdatedCatalogue(nil, overrides)
}

// NewUpdatedCatalogue is [NewCatalogue] with prices that came later than the built-in ones. Overrides win over them.
func NewUpdatedCatalogue(updates map[string]PriceUpdate, overrides map[string]Override) (*Catalogue, error) {
	base, err := builtin()
	if err != nil {
		return nil, err
	}
	if len(updates) > 0 {
		base = base.clone()
		latest := base.date
		for _, id := range slices.Sorted(maps.Keys(updates)) {
			base.applyUpdate(id, updates[id])
			latest = max(latest, updates[id].From)
		}
		base.date = latest
	}
	c := base.clone()
	for _, id := range slices.Sorted(maps.Keys(overrides)) {
		m, err := overrides[id].apply(base, id)
		if err != nil {
			return nil, fmt.Errorf("catalogue entry %q: %w", id, err)
		}
		c.put(m)
	}
	for _, m := range c.models {
		if m.Prices == nil && (m.Status == Routed || m.Status == Floating) {
			priced := *m
			priced.Prices = c.pricesBehind(m)
			c.put(&priced)
		}
	}
	return c, nil
}

func (c *Catalogue) clone() *Catalogue {
	return &Catalogue{date: c.date, models: slices.Clone(c.models), byName: maps.Clone(c.byName)}
}

func (c *Catalogue) put(m *Model) {
	if i := slices.Index(c.models, c.byName[m.ID]); i >= 0 {
		c.models[i] = m
	} else {
		c.models = append(c.models, m)
	}
	c.byName[m.ID] = m
	for _, alias := range m.Aliases {
		c.byName[alias] = m
	}
}

// pricesBehind returns the prices of an id that stands for another model. Any
// text model may be behind a floating one, so it takes the dearest's.
func (c *Catalogue) pricesBehind(m *Model) []DatedPrice {
	if m.Status == Routed {
		return c.byName[m.Replacement].Prices
	}
	var dearest []DatedPrice
	var highest int64
	for _, other := range c.models {
		if !other.Can(CanText) || other.Prices == nil {
			continue
		}
		if latest := other.Prices[len(other.Prices)-1]; latest.Input+latest.Output > highest {
			dearest, highest = other.Prices, latest.Input+latest.Output
		}
	}
	return dearest
}

// Date returns the day (YYYY-MM-DD) of the latest prices.
func (c *Catalogue) Date() string { return c.date }

// Models returns every model but the retired, each kind's usual choice first.
func (c *Catalogue) Models() []*Model { return slices.Clone(c.models) }

// Find looks a model up by id or alias, in any letter case, with or without
// the prefix of an API. It finds retired models too.
func (c *Catalogue) Find(id string) (*Model, bool) {
	m := cmp.Or(c.byName[canonical(id)], c.byName["gemini-"+canonical(id)]) // the dashboard leaves the prefix out
	return m, m != nil
}

// Choice is a model as a backend knows it.
type Choice struct {
	ID       string // to send
	Model    *Model // gives limits and prices: the target of a routed id, nil for an unknown one
	Warnings []string
}

// Resolve decides what to send for an id, in the one spelling by which it is
// also priced. It fails with an [*Error] when the model is retired or not on
// the backend, and never swaps one model for another.
func (c *Catalogue) Resolve(id string, b Backend, now time.Time) (Choice, error) {
	name, variant := canonical(id), ""
	m, ok := c.Find(name)
	if !ok {
		name, variant = cutVariant(name, b)
		if !isPlainID(name) || variant != "" && !isPlainID(strings.ReplaceAll(variant[1:], ":", "")) {
			return Choice{}, Errorf(BadRequest, "%q is not a model id. Choose one that `gemdeck models` lists.", id)
		}
		if m, ok = c.Find(name); !ok {
			return resolveUnknown(name, variant, b)
		}
	}
	if m.Status == Retired || m.ShutdownDate != "" && m.ShutdownDate <= dateOf(now) {
		return Choice{}, Errorf(ModelUnavailable, "%s was shut down on %s. Use %s instead.", m.ID, m.ShutdownDate, m.Replacement)
	}
	if !slices.Contains(m.Backends, b) {
		return Choice{}, Errorf(ModelUnavailable, "%s is not served by the %s backend. Use backend %s%s.", m.ID, b, m.Backends[0], c.orModelLike(m, b))
	}
	choice := Choice{ID: wireID(m.ID, b) + variant, Model: m}
	warn := func(format string, args ...any) {
		choice.Warnings = append(choice.Warnings, fmt.Sprintf(format, args...))
	}
	switch {
	case m.Status == Routed && b != Vertex: // Vertex AI serves such a model itself, or not at all
		choice.Model = c.byName[m.Replacement]
		warn("Google answers %s with %s and bills it as that. Ask for %[2]s directly.", m.ID, m.Replacement)
	case m.Status == Floating:
		warn("Google moves %s between models, so it is estimated at the dearest text rate and costed by the model that answers.", m.ID)
	case m.Status == Deprecated && m.ShutdownDate != "":
		warn("%s shuts down on %s. Move to %s.", m.ID, m.ShutdownDate, m.Replacement)
	case m.Status == Deprecated:
		warn("%s is deprecated. Move to %s.", m.ID, m.Replacement)
	}
	if d, from := b.Descriptor(), m.CacheWritesBilledFrom; from != "" && from <= dateOf(now) && !d.StopsCacheWrites && !d.ReportsCost {
		warn("%s charges extra for caching a long prompt to %s and does not report it, so the cost shown is a floor.", d.Title, m.ID)
	}
	return choice, nil
}

// orModelLike words the alternative of staying on a backend with another model.
func (c *Catalogue) orModelLike(m *Model, b Backend) string {
	for _, other := range c.models {
		if other.Can(m.Capabilities[0]) && slices.Contains(other.Backends, b) {
			return ", or the model " + other.ID
		}
	}
	return ""
}

// resolveUnknown passes an unlisted id on, unless its whole line has ended.
func resolveUnknown(name, variant string, b Backend) (Choice, error) {
	startsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	older := name == "gemini-pro" || startsWith("gemini-1.", "gemini-2.0", "gemini-pro-vision", "gemini-exp-")
	var replacement string
	switch {
	case startsWith("imagen-", "imagegeneration"), older && strings.Contains(name, "image"):
		replacement = DefaultImageModel
	case startsWith("veo-") && b == Gemini:
		replacement = b.Descriptor().VideoModel
	case older:
		replacement = DefaultTextModel
	default:
		return Choice{ID: wireID(name, b) + variant}, nil
	}
	return Choice{}, Errorf(ModelUnavailable, "%s has been shut down. Use %s instead.", name, replacement)
}
