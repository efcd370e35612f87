package providers

import "math"

// Price is what a model charges. Token rates are in nano-dollars per million
// tokens, which keeps every published rate a whole number.
type Price struct {
	Input       int64
	InputAudio  int64
	Cached      int64
	CachedAudio int64
	Output      int64 // text and thinking
	OutputImage int64
	OutputAudio int64
	OutputVideo int64

	// SearchQuery is in nano-dollars a query.
	SearchQuery int64
	// PerSecond is in nano-dollars a second, by resolution, for video models
	// that do not bill tokens.
	PerSecond map[string]int64

	// Long replaces this price when the prompt has over LongAbove tokens.
	Long      *Price
	LongAbove int64
}

const (
	nanosPerDollar = 1e9
	million        = 1_000_000

	// Google's free monthly queries are ignored: no process can know how many are left.
	searchQueryNanos = 14_000_000

	// Counts beyond any context window are clamped, so that no reply can overflow a cost.
	maxCount = 1_000_000_000
)

// Nanos converts US dollars to nano-dollars.
func Nanos(usd float64) int64 { return int64(math.Round(usd * nanosPerDollar)) }

// Complete fills the rates that a price list leaves out with the rate that
// such tokens fall under, so that no token is ever free by omission.
func (p Price) Complete() Price {
	orElse := func(rate *int64, fallback int64) {
		if *rate == 0 {
			*rate = fallback
		}
	}
	orElse(&p.InputAudio, p.Input)
	orElse(&p.Cached, p.Input)
	orElse(&p.CachedAudio, p.Cached)
	orElse(&p.Output, p.OutputAudio) // speech models list no text rate
	orElse(&p.OutputImage, p.Output)
	orElse(&p.OutputAudio, p.Output)
	orElse(&p.OutputVideo, p.Output)
	return p
}

// For returns the rates that apply to a prompt as long as u's.
func (p Price) For(u Usage) Price {
	if p.Long != nil && u.Input+u.InputAudio+u.Cached+u.CachedAudio > p.LongAbove {
		return *p.Long
	}
	return p
}

// Cost returns the price of u in nano-dollars, rounded up.
func (p Price) Cost(u Usage) int64 {
	queries := clamp(u.SearchQueries) * p.SearchQuery
	p = p.For(u).Complete()
	var nanos, millionths int64
	for _, line := range [...]struct{ tokens, rate int64 }{
		{u.Input, p.Input}, {u.InputAudio, p.InputAudio}, {u.Cached, p.Cached}, {u.CachedAudio, p.CachedAudio},
		{u.Output, p.Output}, {u.Thinking, p.Output},
		{u.OutputImage, p.OutputImage}, {u.OutputAudio, p.OutputAudio}, {u.OutputVideo, p.OutputVideo},
	} {
		nanos += clamp(line.tokens) * (line.rate / million)
		millionths += clamp(line.tokens) * (line.rate % million)
	}
	return queries + nanos + (millionths+million-1)/million
}

func clamp(count int64) int64 { return min(max(count, 0), maxCount) }

// At returns the price at a backend's location: Vertex AI charges a tenth more
// for tokens everywhere but at its global endpoint.
func (p Price) At(backend Backend, location string) Price {
	if backend != Vertex || location == "" || location == "global" {
		return p
	}
	for _, rate := range p.tokenRates() {
		*rate += *rate / 10
	}
	if p.Long != nil {
		p.Long = new(p.Long.At(backend, location))
	}
	return p
}

// Rates returns the listed rates in US dollars: per million tokens under names
// such as "input" and "output_image", and per second under "second_720p" and the like.
func (p Price) Rates() map[string]float64 {
	rates := map[string]float64{}
	for name, rate := range p.tokenRates() {
		if *rate != 0 {
			rates[name] = float64(*rate) / nanosPerDollar
		}
	}
	for resolution, rate := range p.PerSecond {
		rates[perSecondPrefix+resolution] = float64(rate) / nanosPerDollar
	}
	return rates
}

const perSecondPrefix = "second_"

func (p *Price) tokenRates() map[string]*int64 {
	return map[string]*int64{
		"input": &p.Input, "input_audio": &p.InputAudio, "cached_input": &p.Cached, "cached_input_audio": &p.CachedAudio,
		"output": &p.Output, "output_image": &p.OutputImage, "output_audio": &p.OutputAudio, "output_video": &p.OutputVideo,
	}
}
