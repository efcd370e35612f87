package providers

import (
	"errors"
	"fmt"
)

// Override adds a model to the catalogue or reprices one. Rates are in US
// dollars per million tokens.
type Override struct {
	// Like is the id of a built-in model to copy capabilities and limits from.
	Like string

	Input, CachedInput, Output, OutputImage, OutputAudio, OutputVideo *float64
}

const maxRateUSD = 100_000

func (o Override) apply(base *Catalogue, id string) (*Model, error) {
	m, err := o.model(base, id)
	if err != nil {
		return nil, err
	}
	if o == (Override{Like: o.Like}) {
		return m, nil
	}
	price := priceOf(nil)
	if n := len(m.Prices); n > 0 {
		price = m.Prices[n-1].Price
		price.Long = nil
	} else if o.Input == nil || o.Output == nil && o.OutputAudio == nil {
		return nil, errors.New("a new price needs both input and output")
	}
	for rate, usd := range map[*int64]*float64{
		&price.Input: o.Input, &price.Cached: o.CachedInput, &price.Output: o.Output,
		&price.OutputImage: o.OutputImage, &price.OutputAudio: o.OutputAudio, &price.OutputVideo: o.OutputVideo,
	} {
		switch {
		case usd == nil:
		case *usd >= 0 && *usd <= maxRateUSD:
			*rate = Nanos(*usd)
		default:
			return nil, fmt.Errorf("%v is not a rate: give US dollars per million tokens, from 0 to %d", *usd, maxRateUSD)
		}
	}
	if m.Can(CanGenerateImage) && o.OutputImage == nil && m.Prices == nil {
		return nil, errors.New("the price of an image model needs output_image")
	}
	m.Prices = []DatedPrice{{Price: price}}
	return m, nil
}

// model returns a copy of the model to reprice, or a new, unpriced one.
func (o Override) model(base *Catalogue, id string) (*Model, error) {
	known, ok := base.Find(id)
	if ok && known.Status != Retired {
		return new(*known), nil
	}
	like := o.Like
	switch {
	case like != "":
	case o.OutputImage != nil:
		like = "gemini-nano-banana-2.1"
	case o.OutputAudio != nil:
		like = "gemini-3.8-flash-tts"
	case o.OutputVideo != nil:
		like = "gemini-omni-1.2-flash"
	default:
		like = "gemini-3.8-flash"
	}
	pattern, ok := base.Find(like)
	if !ok || pattern.Status == Retired {
		return nil, fmt.Errorf("like = %q is not a current built-in model: `gemdeck models` lists them", like)
	}
	m := *pattern
	m.ID, m.Status, m.Backends = canonical(id), Custom, Backends()
	m.Aliases, m.Prices, m.ShutdownDate, m.Replacement, m.FreeTier = nil, nil, "", "", false
	m.Economy = Standard
	return &m, nil
}
