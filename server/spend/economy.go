package spend

import (
	"errors"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// worthWaiting is the estimate from which a dry run mentions the economy price.
const worthWaiting = usage.Dollar / 4

// costIn returns what the usage costs in a tier, and how much less that is than the standard price.
func costIn(tier providers.Tier, price providers.Price, used providers.Usage) (cost, saved usage.Money) {
	cost = usage.Money(price.In(tier).Cost(used))
	return cost, max(usage.Money(price.Cost(used))-cost, 0)
}

// mentionEconomy tells a large dry run at the full price what waiting would save.
func (t *Tab) mentionEconomy() {
	tier := t.model.Model.EconomyOn(t.model.Backend)
	if tier == providers.Standard || t.model.Tier != providers.Standard || t.estimate == nil || *t.estimate < worthWaiting {
		return
	}
	wait := "minutes"
	if tier == providers.Batch {
		wait = "up to a day"
	}
	t.call.Warn("with economy: true (--economy in a shell) the tokens cost half, about %v in all, and the results take %s", *t.estimate/2, wait)
}

// quoteFlex gives a dry run the price that was asked for, in place of the one that would be held.
func (t *Tab) quoteFlex(requests []providers.Usage) {
	price, ok := t.model.Price()
	if !ok || t.model.Tier != providers.Flex {
		return
	}
	t.call.Warn("the real call holds %v until it is answered, since the service may bill the full price", *t.estimate)
	t.estimate = new(usage.Money)
	for _, expected := range requests {
		*t.estimate += usage.Money(price.Cost(expected))
	}
}

// explainFullTier adds the way on when the flex tier turned a request away.
func explainFullTier(err error) error {
	if failure, ok := errors.AsType[*providers.Error](err); ok && failure.Retryable {
		explained := *call.AsError(err)
		explained.Message += " The economy tier may be full: try again later, or leave economy out to pay the full price."
		return &explained
	}
	return err
}
