package models

import (
	"cmp"

	"github.com/gemdeck/gemdeck/providers"
)

const (
	// DefaultOutputTokens caps an answer whose call names no cap.
	DefaultOutputTokens = 8192
	// UsualImageSize is what a model draws when it is given no size.
	UsualImageSize = "1K"

	// framingTokens covers the role markers around a prompt.
	framingTokens = 16
	// UsualImageTokens is what current models charge for an input image of any size.
	UsualImageTokens = 1120
	// SearchesPerCall is held for a grounded call. The model decides how many it makes.
	SearchesPerCall = 5
	// searchResultTokens bounds the five excerpts of 4,000 characters that OpenRouter adds to a grounded prompt, and bills.
	searchResultTokens = 20_000
)

// ExpectedInput bounds what a request's prompt will be billed as. Text counts
// one token a byte, which no tokenizer exceeds. Media other than images is the caller's to add.
func (m *Model) ExpectedInput(req providers.Request, images int) providers.Usage {
	bytes := len(req.System) + len(req.JSONSchema) + len(req.Style)
	for _, part := range req.Parts {
		bytes += len(part.Text)
	}
	expected := providers.Usage{
		Input: framingTokens + int64(bytes) + int64(images)*cmp.Or(m.Facts().TokensPerInputImage, UsualImageTokens),
	}
	if req.Grounding {
		expected.SearchQueries = SearchesPerCall
		if m.Backend.Descriptor().BillsSearchResults {
			expected.Input += searchResultTokens
		}
	}
	return expected
}
