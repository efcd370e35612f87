package engine

import (
	"cmp"
	"context"
	"sync"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/usage"
)

// Bill is what a call cost: an estimate at paid-tier rates.
type Bill struct {
	Model   string            `json:"model"`
	Backend providers.Backend `json:"backend"`
	Usage   usage.Tokens      `json:"usage"`
	// Cost is nil when the model is unpriced.
	Cost   *usage.Money `json:"cost_usd"`
	DryRun bool         `json:"dry_run,omitempty"`
	// Estimate is what the real call would hold. It is set on a dry run of a priced model.
	Estimate *usage.Money `json:"estimate_usd,omitempty"`
	// Budget is set when there is a limit.
	Budget *Budget `json:"budget,omitempty"`
}

// spending adds up a call's requests.
type spending struct {
	estimate *usage.Money
	holds    []*hold

	mu       sync.Mutex
	billed   bool
	unpriced bool
	cost     usage.Money
	tokens   usage.Tokens
}

func (s *spending) add(cost *usage.Money, tokens usage.Tokens) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.billed, s.tokens = true, s.tokens.Plus(tokens)
	if cost == nil {
		s.unpriced = true
	} else {
		s.cost += *cost
	}
}

// closeBill ends a call's spending. It returns nil for a local call, and for a failure that cost nothing.
func (c *call) closeBill(ctx context.Context, failure error) *Bill {
	s := c.spending
	if s == nil {
		return nil
	}
	for _, h := range s.holds {
		h.abandon(ctx, cmp.Or(failure, context.Canceled))
	}
	if failure != nil && !s.billed {
		if len(s.holds) == 0 && !c.model.dryRun {
			c.recordRefusal(ctx, AsError(failure).Code)
		}
		return nil
	}
	bill := &Bill{Model: c.model.ID, Backend: c.model.backend, Usage: s.tokens, DryRun: c.model.dryRun}
	if !s.unpriced {
		bill.Cost = &s.cost
	}
	if bill.DryRun {
		bill.Estimate = s.estimate
	}
	if c.settings.Limit != nil {
		bill.Budget, _ = c.engine.budget(ctx, c.settings) // the result matters more than this courtesy
	}
	return bill
}

// recordRefusal shows the owner a paid call that was turned down.
func (c *call) recordRefusal(ctx context.Context, code Code) {
	if c.settings.NoUsageLog {
		return
	}
	if ledger, err := c.engine.Ledger(ctx); err == nil {
		_ = ledger.Refuse(ctx, c.charge(c.spending.estimate), string(code)) // the caller needs the refusal, not this error
	}
}
