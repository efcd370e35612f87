package engine

import (
	"cmp"

	"github.com/gemdeck/gemdeck/providers"
)

const (
	// framingTokens covers the role markers around a prompt.
	framingTokens = 16
	// usualImageTokens is what current models charge for an input image of any size.
	usualImageTokens = 1120
	// searchesPerCall is held for a grounded call. The model decides how many it makes.
	searchesPerCall = 5
	// searchResultTokens bounds the five excerpts of 4,000 characters that OpenRouter adds to a grounded prompt, and bills.
	searchResultTokens = 20_000
)

// expectedInput bounds what a request's prompt will be billed as. Text counts
// one token a byte, which no tokenizer exceeds. Media other than images is the caller's to add.
func (m *model) expectedInput(req providers.Request, images int) providers.Usage {
	bytes := len(req.System) + len(req.JSONSchema) + len(req.Style)
	for _, part := range req.Parts {
		bytes += len(part.Text)
	}
	expected := providers.Usage{
		Input: framingTokens + int64(bytes) + int64(images)*cmp.Or(m.facts().TokensPerInputImage, usualImageTokens),
	}
	if req.Grounding {
		expected.SearchQueries = searchesPerCall
		if m.backend == providers.OpenRouter {
			expected.Input += searchResultTokens
		}
	}
	return expected
}
