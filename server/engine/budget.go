package engine

import (
	"context"
	"errors"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/usage"
)

// budgetPoll is how often a call that is blocked by others' holds asks again.
const budgetPoll = 25 * time.Millisecond

// Budget is where today's spending stands. Limit and Left are nil without a limit.
type Budget struct {
	Limit    *usage.Money `json:"limit_usd"`
	Spent    usage.Money  `json:"spent_usd"`
	Held     usage.Money  `json:"held_usd"`
	Left     *usage.Money `json:"left_usd"`
	Paused   bool         `json:"paused,omitempty"`
	ResetsAt time.Time    `json:"resets_at"`
	// Problem says why paid calls are refused, when the limit does not parse.
	Problem string `json:"problem,omitempty"`
}

// Budget returns where today's spending stands, over all processes.
func (e *Engine) Budget(ctx context.Context) (*Budget, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	return e.budget(ctx, settings)
}

func (e *Engine) budget(ctx context.Context, settings Settings) (*Budget, error) {
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	standing, err := ledger.Standing(ctx, settings.Zone)
	if err != nil {
		return nil, ledgerError(err)
	}
	budget := &Budget{Limit: settings.Limit, Spent: standing.Spent, Held: standing.Held, Paused: settings.Paused, ResetsAt: standing.ResetsAt}
	if settings.Limit != nil {
		budget.Left = new(standing.Left(*settings.Limit))
	}
	if settings.LimitErr != nil {
		budget.Problem = settings.LimitErr.Error()
	}
	return budget, nil
}

// allowsSpending reports what, apart from the day's total, forbids a request with this estimate.
func (s Settings) allowsSpending(model string, estimate *usage.Money) error {
	switch {
	case s.LimitErr != nil:
		return errorf(BudgetExceeded, "paid calls are refused until the owner corrects the daily budget: %v", s.LimitErr)
	case s.Paused:
		return errorf(BudgetExceeded, "all spending is paused; the owner can run `gemdeck budget resume`")
	case s.Limit != nil && *s.Limit == 0:
		return errorf(BudgetExceeded, "the daily budget is $0, which blocks all spending; the owner can raise it with `gemdeck budget set`")
	case s.Limit != nil && estimate == nil:
		return errorf(BudgetExceeded, "%s has no known price, so it cannot be held to the daily budget; "+
			"use a model from list_models, or have the owner give it a price in config.toml", model)
	}
	return nil
}

// reserve holds the charges against the budget, waiting while only other calls'
// holds are in the way. It returns no ids when there is no limit and no usable ledger.
func (c *call) reserve(ctx context.Context, charges []usage.Charge) ([]usage.CallID, error) {
	ids, blocked, err := c.tryToReserve(ctx, charges)
	if !blocked {
		return ids, err
	}
	c.progress("Waiting for other calls to free the budget")
	select {
	case c.engine.budgetTurn <- struct{}{}:
		defer func() { <-c.engine.budgetTurn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		if ids, blocked, err = c.tryToReserve(ctx, charges); !blocked {
			return ids, err
		}
		if err := pause(ctx, budgetPoll); err != nil {
			return nil, err
		}
	}
}

func (c *call) tryToReserve(ctx context.Context, charges []usage.Charge) (ids []usage.CallID, blocked bool, err error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	settings, err := c.engine.settings() // the limit of this moment, not of the call's start
	if err != nil {
		return nil, false, err
	}
	if err := settings.allowsSpending(c.model.ID, charges[0].Estimate); err != nil {
		return nil, false, err
	}
	ledger, err := c.engine.Ledger(ctx)
	if err == nil {
		ids, err = ledger.Hold(ctx, settings.Limit, settings.Zone, charges)
	}
	over, isOver := errors.AsType[*usage.OverBudgetError](err)
	switch {
	case err == nil:
		return ids, false, nil
	case ctx.Err() != nil:
		return nil, false, ctx.Err()
	case isOver:
		return nil, over.Blocked, errorf(BudgetExceeded,
			"this call needs up to %s, but %s of the daily budget of %s is spent; nothing was sent. "+
				"Ask for less, wait until %s, or have the owner raise it with `gemdeck budget set`",
			over.Need, over.Spent, *settings.Limit, over.ResetsAt.Format("2006-01-02 15:04 MST"))
	case settings.Limit != nil:
		return nil, false, unenforceable(err)
	}
	c.warn("this call is missing from the ledger: %v", err)
	return nil, false, nil
}

// couldAfford refuses a call that no hold could admit, before its media leave
// this computer. It sets nothing aside: the hold still decides.
func (c *call) couldAfford(ctx context.Context, least providers.Usage) error {
	if price, ok := c.model.priceOf(c.model.Model); ok {
		c.spending.estimate = new(usage.Money(price.Cost(least)))
	}
	need := c.spending.estimate
	if err := c.settings.allowsSpending(c.model.ID, need); err != nil || c.settings.Limit == nil {
		return err
	}
	budget, err := c.engine.budget(ctx, c.settings)
	if err != nil {
		return unenforceable(err)
	}
	if left := *c.settings.Limit - budget.Spent; *need > left {
		return errorf(BudgetExceeded, "this call needs at least %s, and %s is left of today's %s; wait for the next day, or ask the user to raise it with `gemdeck budget set`",
			*need, max(left, 0), *c.settings.Limit)
	}
	return nil
}

// unenforceable refuses a call under a limit, because the ledger failed.
func unenforceable(cause error) error {
	return errorf(BudgetExceeded, "the daily budget cannot be enforced, so nothing was sent: %v", cause)
}
