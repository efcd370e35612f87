package providers

import "time"

// Tier is a class of service, with its own price and wait.
type Tier string

// The tiers.
const (
	Standard Tier = ""
	Flex     Tier = "flex"  // half price, within minutes, or refused when the service is full
	Batch    Tier = "batch" // half price, within a day
	Priority Tier = "priority"
)

// FlexTimeout is how long to wait for a request in the flex tier to be started.
const FlexTimeout = 20 * time.Minute

// EconomyOn returns the tier in which a backend sells the model at half price, or Standard if there is none.
func (m *Model) EconomyOn(b Backend) Tier {
	if d := b.Descriptor(); m != nil && (m.Economy == Flex && d.SellsFlex || m.Economy == Batch && d.SellsBatches) {
		return m.Economy
	}
	return Standard
}

// In returns the price in a tier. Searches cost the same in all.
func (p Price) In(tier Tier) Price {
	for _, rate := range p.tokenRates() {
		switch tier {
		case Flex, Batch:
			*rate = (*rate + 1) / 2
		case Priority:
			*rate = *rate * 9 / 5
		}
	}
	if p.Long != nil {
		p.Long = new(p.Long.In(tier))
	}
	return p
}
