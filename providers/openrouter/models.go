package openrouter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/gemdeck/gemdeck/providers"
)

const (
	pageSize = 1000
	// maxModels stops a server whose list never ends.
	maxModels = 20_000
	// usualSearchUSD is held for a search when the list gives no price for one.
	usualSearchUSD = 0.02
)

type listedModel struct {
	ID            string
	ContextLength int `json:"context_length"`
	Architecture  struct {
		Inputs  []string `json:"input_modalities"`
		Outputs []string `json:"output_modalities"`
	}
	TopProvider struct {
		MaxCompletionTokens int `json:"max_completion_tokens"`
	} `json:"top_provider"`
	Pricing struct {
		rates
		Overrides []rates
	}
}

// rates are US dollars for one token, search or request. They are empty when absent.
type rates struct {
	Prompt, Completion, Audio, Request string
	Reasoning                          string `json:"internal_reasoning"`
	CacheRead                          string `json:"input_cache_read"`
	ImageOutput                        string `json:"image_output"`
	WebSearch                          string `json:"web_search"`
	// Above is the prompt length at which an override starts. One without it applies at certain hours.
	Above float64 `json:"min_prompt_tokens"`
}

// PublicModels is [Client.ListModels] for someone without a key.
func PublicModels(ctx context.Context, baseURL string) ([]providers.ListedModel, error) {
	c, err := newClient("", baseURL)
	if err != nil {
		return nil, err
	}
	return c.ListModels(ctx)
}

// ListModels returns every page of OpenRouter's list, with prices and capabilities.
func (c *Client) ListModels(ctx context.Context) ([]providers.ListedModel, error) {
	var listed []providers.ListedModel
	for len(listed) < maxModels {
		var page struct {
			Data  []listedModel
			Links struct{ Next string }
		}
		// The next page's address is built here, so that the key goes nowhere else.
		if err := c.get(ctx, fmt.Sprintf("/models?output_modalities=all&limit=%d&offset=%d", pageSize, len(listed)), &page); err != nil {
			return nil, err
		}
		for _, m := range page.Data {
			listed = append(listed, providers.ListedModel{
				ID: m.ID, Price: m.price(), Capabilities: m.capabilities(),
				MaxInputTokens: m.ContextLength, MaxOutputTokens: m.TopProvider.MaxCompletionTokens,
			})
		}
		if page.Links.Next == "" || len(page.Data) == 0 {
			break
		}
	}
	if len(listed) == 0 {
		return nil, providers.Errorf(providers.Failed, "%s listed no models. Check OPENROUTER_BASE_URL.", service)
	}
	return listed, nil
}

// capabilities are those that the chat API reaches, so a model that cannot write has none.
func (m listedModel) capabilities() (can []providers.Capability) {
	reads := func(modality string) bool { return slices.Contains(m.Architecture.Inputs, modality) }
	writes, draws := slices.Contains(m.Architecture.Outputs, "text"), slices.Contains(m.Architecture.Outputs, "image")
	has := map[providers.Capability]bool{
		providers.CanText: true, providers.CanGround: !draws,
		providers.CanAnalyzeImage: reads("image"), providers.CanAnalyzeAudio: reads("audio"),
		providers.CanAnalyzeVideo: reads("video"), providers.CanAnalyzePDF: reads("file"),
		providers.CanGenerateImage: draws, providers.CanEditImage: draws && reads("image"),
	}
	return slices.DeleteFunc(providers.Capabilities(), func(c providers.Capability) bool { return !writes || !has[c] })
}

// price is the most that the list says a call can cost. It is nil when tokens
// do not decide that: a router lists -1, and some models charge by the request.
func (m listedModel) price() *providers.Price {
	base := m.Pricing.rates
	_, hasPrompt := dollars(base.Prompt)
	_, hasCompletion := dollars(base.Completion)
	_, hasImage := dollars(base.ImageOutput)
	if perRequest, _ := dollars(base.Request); !hasPrompt || !hasCompletion || perRequest > 0 || !hasImage && slices.Contains(m.Architecture.Outputs, "image") {
		return nil
	}
	search, _ := dollars(base.WebSearch)
	price := base.raise(providers.Price{SearchQuery: providers.Nanos(cmp.Or(search, usualSearchUSD))})
	long := price
	for _, override := range m.Pricing.Overrides {
		long = override.raise(long)
		if above := int64(override.Above); above > 0 {
			price.LongAbove = min(above, cmp.Or(price.LongAbove, above))
		} else {
			price = override.raise(price)
		}
	}
	if price.LongAbove > 0 {
		price.Long = &long
	}
	return &price
}

// raise returns p with each rate at least r's.
func (r rates) raise(p providers.Price) providers.Price {
	perMillion := func(rate string) int64 {
		usd, _ := dollars(rate)
		return providers.Nanos(usd * 1e6)
	}
	p.Input = max(p.Input, perMillion(r.Prompt))
	p.InputAudio = max(p.InputAudio, perMillion(r.Audio))
	p.Cached = max(p.Cached, perMillion(r.CacheRead))
	p.Output = max(p.Output, perMillion(r.Completion), perMillion(r.Reasoning))
	p.OutputImage = max(p.OutputImage, perMillion(r.ImageOutput))
	return p
}

// dollars reads a rate. One over a dollar is no price of a token.
func dollars(rate string) (float64, bool) {
	if usd, err := strconv.ParseFloat(rate, 64); err == nil && usd >= 0 && usd <= 1 {
		return usd, true
	}
	return 0, false
}
