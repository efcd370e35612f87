package spend

import (
	"context"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// Admit lets work begin whose holds come later, as a list's do: the estimate of all its requests
// must fit the limits, and is approved once. It sets nothing aside. A dry run gets no error.
func (t *Tab) Admit(ctx context.Context, requests []providers.Usage) error {
	if t.estimate = new(usage.Money); len(requests) == 0 {
		return nil
	}
	total := func(price providers.Price, priced bool) *usage.Money {
		if !priced {
			return nil
		}
		var sum usage.Money
		for _, expected := range requests {
			sum += usage.Money(price.Cost(expected))
		}
		return &sum
	}
	if t.estimate = total(t.model.Price()); t.estimate == nil {
		t.warnUnpriced()
	}
	if t.model.DryRun {
		t.foretell(ctx)
		return nil
	}
	if err := t.checkLimits(ctx, t.estimate, "up to"); err != nil {
		return err
	}
	return t.approve(ctx, total(t.model.HeldPrice()), t.estimate)
}

// ForRow returns a tab for one row of an admitted list, whose requests keep to the pace. Rows may run at
// the same time. end takes the place of [Tab.Close], and puts the row on this tab's bill.
func (t *Tab) ForRow(c *call.Call, pace *Pace) (row *Tab, end func(context.Context)) {
	row = &Tab{spender: t.spender, call: c, model: t.model, provider: t.provider, approval: t.approval, pace: pace}
	return row, func(ctx context.Context) {
		for _, h := range row.holds {
			h.abandon(context.WithoutCancel(ctx), context.Canceled)
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.billed, t.unpriced, t.batched = t.billed || row.billed, t.unpriced || row.unpriced, t.batched || len(row.holds) > 0
		t.cost, t.saved, t.tokens = t.cost+row.cost, t.saved+row.saved, t.tokens.Plus(row.tokens)
	}
}
