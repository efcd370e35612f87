package providers

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// PriceUpdate is a model's price as a public list gave it on one day.
type PriceUpdate struct {
	DatedPrice
	// Draws is set for a model that makes pictures.
	Draws bool
}

// applyUpdate reprices or adds a model, unless the built-in facts are newer.
func (c *Catalogue) applyUpdate(id string, update PriceUpdate) {
	known, ok := c.Find(id)
	switch {
	case !ok:
		var pattern Override
		if update.Draws {
			pattern.Like = DefaultImageModel
		}
		if m, err := pattern.model(c, id); err == nil {
			m.Prices = []DatedPrice{{Price: update.Price}}
			c.put(m)
		}
	case known.Status != Retired && update.From >= c.date:
		m := *known
		m.Prices = append(slices.Clone(m.Prices), update.DatedPrice)
		slices.SortStableFunc(m.Prices, func(a, b DatedPrice) int { return cmp.Compare(a.From, b.From) })
		c.put(&m)
	}
}

// Repricing is how a listed price differs from the catalogue's.
type Repricing struct {
	ID string
	// Old is nil for a model that the catalogue lacks.
	Old *Price
	// Listed takes every difference, and Raised only those that raise a rate.
	Listed, Raised Price
	Draws          bool
	// Problem says why the listed price is not to be believed, if it is not.
	Problem string
}

// Reprice compares the prices of Google's models in OpenRouter's list with those in force.
func (c *Catalogue) Reprice(list []ListedModel, now time.Time) (changes []Repricing) {
	for _, entry := range list {
		choice, err := c.Resolve(entry.ID, Gemini, now)
		if err != nil || !strings.HasPrefix(entry.ID, OpenRouter.Descriptor().VendorPrefix+"gemini-") {
			continue
		}
		change := Repricing{ID: choice.ID, Draws: slices.Contains(entry.Capabilities, CanGenerateImage)}
		if m := choice.Model; m != nil {
			// The list prices only words and pictures, and an id that stands for another has no price of its own.
			if m.ID != choice.ID || m.Status == Floating || !m.Can(CanText) && !m.Can(CanGenerateImage) {
				continue
			}
			if old, ok := m.PriceOn(now); ok {
				change.Old, change.Draws = &old, m.Can(CanGenerateImage)
			}
		} else if len(entry.Capabilities) == 0 {
			continue
		}
		if change.compare(entry.Price); change.Problem != "" || change.Old == nil || !maps.Equal(change.Old.AllRates(), change.Listed.AllRates()) {
			changes = append(changes, change)
		}
	}
	return changes
}

func (r *Repricing) compare(listed *Price) {
	switch {
	case listed == nil || listed.Input == 0 || listed.Output == 0 || r.Draws && listed.OutputImage == 0:
		r.Problem = "its price is incomplete"
	case !isPlausible(*listed, r.Old):
		r.Problem = "its price is implausible"
	case r.Old == nil:
		r.Listed = *listed
		r.Listed.SearchQuery = searchQueryNanos
		r.Raised = r.Listed
	default:
		r.Listed, r.Raised = r.Old.merge(*listed, true), r.Old.merge(*listed, false)
	}
}

// isPlausible reports whether every rate is within the range of any that Google has charged, and within a factor of the old one.
func isPlausible(listed Price, old *Price) bool {
	const lowestUSD, highestUSD, factor = 0.001, 1000, 8
	for name, usd := range listed.AllRates() {
		var was float64
		if old != nil {
			was = old.AllRates()[name]
		}
		if usd < lowestUSD || usd > highestUSD || was > 0 && (usd > was*factor || usd < was/factor) {
			return false
		}
	}
	return listed.Output >= listed.Input
}

// merge returns p with the listed rates. One that either side leaves out is
// never lowered, since the list and Google do not name the same ones.
func (p Price) merge(listed Price, lower bool) Price {
	old := p
	given := listed.tokenRates()
	for name, rate := range p.tokenRates() {
		if *rate != 0 && *given[name] != 0 && (lower || *given[name] > *rate) {
			*rate = *given[name]
		}
	}
	if audio := max(p.InputAudio, listed.InputAudio); audio > p.Input && (p.InputAudio == 0 || listed.InputAudio == 0) {
		p.InputAudio = audio
	} else if p.InputAudio != 0 && listed.InputAudio == 0 {
		p.InputAudio = p.Input
	}
	switch {
	case listed.Long != nil:
		p.Long, p.LongAbove = new(cmp.Or(old.Long, &old).merge(*listed.Long, lower)), cmp.Or(old.LongAbove, listed.LongAbove)
	case old.Long != nil:
		p.Long = new(old.Long.merge(listed, false))
	}
	return p
}

// AllRates is [Price.Rates] with those of long prompts too, under names such as "long_input".
func (p Price) AllRates() map[string]float64 {
	rates := p.Rates()
	if p.Long != nil {
		for name, usd := range p.Long.Rates() {
			rates["long_"+name] = usd
		}
	}
	return rates
}
