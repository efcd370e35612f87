package providers

import (
	"cmp"
	"slices"
)

// Listed is the status of a model that is known only from a backend's own list.
const Listed Status = "listed"

// OnOpenRouter returns the catalogue as OpenRouter serves it. Its list, unless
// empty, says which models it has and at what price.
func (c *Catalogue) OnOpenRouter(list []ListedModel) *Catalogue {
	view := c.clone()
	entries := map[*Model]ListedModel{}
	for _, entry := range list {
		if known, ok := c.Find(entry.ID); ok {
			entries[known] = entry
		} else {
			view.put(entry.model())
		}
	}
	for _, known := range c.models {
		m := *known
		// Its chat API has no field for alpha, a mask or a task, and searches only for text.
		m.Capabilities = slices.DeleteFunc(slices.Clone(m.Capabilities), func(can Capability) bool {
			return can == CanTransparent || can == CanMask || can == CanUpscale || can == CanGround && !known.Can(CanText)
		})
		switch entry, listed := entries[known]; {
		case !listed && len(list) > 0 && m.Status != Custom:
			m.Backends = slices.DeleteFunc(slices.Clone(m.Backends), func(b Backend) bool { return b == OpenRouter })
		case entry.Price != nil:
			m.Prices = []DatedPrice{{Price: *entry.Price}}
			if m.Status == Routed { // OpenRouter bills its own price, whatever answers
				m.Status = Stable
			}
		}
		view.put(&m)
	}
	return view
}

// model takes generous token counts for pictures, since the list gives none.
func (entry ListedModel) model() *Model {
	m := &Model{
		ID: canonical(entry.ID), Status: Listed, Backends: []Backend{OpenRouter}, Capabilities: entry.Capabilities,
		MaxInputTokens: entry.MaxInputTokens, MaxOutputTokens: cmp.Or(entry.MaxOutputTokens, entry.MaxInputTokens/2), TokensPerInputImage: 5000,
	}
	if m.Can(CanGenerateImage) {
		m.ImageTokens = map[string]int64{"1K": 6500, "2K": 17000, "4K": 66000}
	}
	if entry.Price != nil {
		m.Prices = []DatedPrice{{Price: *entry.Price}}
	}
	return m
}
