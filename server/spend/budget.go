package spend

import (
	"context"
	"errors"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// budgetPoll is how often a call that is blocked by others' holds asks again.
const budgetPoll = 25 * time.Millisecond

// Budget returns where today's spending stands, over all processes.
func (s *Spender) Budget(ctx context.Context, settings call.Settings) (*call.Budget, error) {
	ledger, err := s.ledger(ctx)
	if err != nil {
		return nil, err
	}
	standing, err := ledger.Standing(ctx, settings.Zone)
	if err != nil {
		return nil, call.LedgerError(err)
	}
	budget := &call.Budget{Limit: settings.Limit, Spent: standing.Spent, Held: standing.Held, Paused: settings.Paused, ResetsAt: standing.ResetsAt}
	if settings.Limit != nil {
		budget.Left = new(standing.Left(*settings.Limit))
	}
	if settings.LimitErr != nil {
		budget.Problem = settings.LimitErr.Error()
	}
	return budget, nil
}

// checkAllowed reports what, apart from the day's total, forbids a request with this estimate.
func checkAllowed(s call.Settings, model string, estimate *usage.Money) error {
	switch {
	case s.LimitErr != nil:
		return call.Errorf(call.BudgetExceeded, "paid calls are refused until the owner corrects the daily budget: %v", s.LimitErr)
	case s.Paused:
		return call.Errorf(call.BudgetExceeded, "all spending is paused; the owner can run `gemdeck budget resume`")
	case s.Limit != nil && *s.Limit == 0:
		return call.Errorf(call.BudgetExceeded, "the daily budget is $0, which blocks all spending; the owner can raise it with `gemdeck budget set`")
	case s.Limit != nil && estimate == nil:
		return call.Errorf(call.BudgetExceeded, "%s has no known price, so it cannot be held to the daily budget; "+
			"use a model from list_models, or have the owner run `gemdeck models update` or give it a price in config.toml", model)
	}
	return nil
}

// reserve holds the charges against the budget, waiting while only other calls'
// holds are in the way. It returns no ids when there is no limit and no usable ledger.
func (t *Tab) reserve(ctx context.Context, charges []usage.Charge) ([]usage.CallID, error) {
	ids, blocked, err := t.tryToReserve(ctx, charges)
	if !blocked {
		return ids, err
	}
	t.call.Progress("Waiting for other calls to free the budget")
	select {
	case t.spender.budgetTurn <- struct{}{}:
		defer func() { <-t.spender.budgetTurn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		if ids, blocked, err = t.tryToReserve(ctx, charges); !blocked {
			return ids, err
		}
		if err := call.Sleep(ctx, budgetPoll); err != nil {
			return nil, err
		}
	}
}

func (t *Tab) tryToReserve(ctx context.Context, charges []usage.Charge) (ids []usage.CallID, blocked bool, err error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	settings, err := call.ReadSettings(t.spender.config) // the limit of this moment, not of the call's start
	if err != nil {
		return nil, false, err
	}
	if err := checkAllowed(settings, t.model.ID, charges[0].Estimate); err != nil {
		return nil, false, err
	}
	ledger, err := t.spender.ledger(ctx)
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
		return nil, over.Blocked, call.Errorf(call.BudgetExceeded,
			"this call needs up to %s, but %s of the daily budget of %s is spent; nothing was sent. "+
				"Ask for less, wait until %s, or have the owner raise it with `gemdeck budget set`",
			over.Need, over.Spent, *settings.Limit, over.ResetsAt.Format("2006-01-02 15:04 MST"))
	case settings.Limit != nil:
		return nil, false, budgetUnenforceable(err)
	}
	t.call.Warn("this call is missing from the ledger: %v", err)
	return nil, false, nil
}

// CheckAffordable refuses a call that no hold could admit, before its media leave
// this computer. It sets nothing aside: the hold still decides.
func (t *Tab) CheckAffordable(ctx context.Context, least providers.Usage) error {
	if price, ok := t.model.Price(); ok {
		t.estimate = new(usage.Money(price.Cost(least)))
	}
	need := t.estimate
	if err := checkAllowed(t.call.Settings, t.model.ID, need); err != nil || t.call.Settings.Limit == nil {
		return err
	}
	budget, err := t.spender.Budget(ctx, t.call.Settings)
	if err != nil {
		return budgetUnenforceable(err)
	}
	if left := *t.call.Settings.Limit - budget.Spent; *need > left {
		return call.Errorf(call.BudgetExceeded, "this call needs at least %s, and %s is left of today's %s; wait for the next day, or ask the user to raise it with `gemdeck budget set`",
			*need, max(left, 0), *t.call.Settings.Limit)
	}
	return nil
}

// budgetUnenforceable refuses a call under a limit, because the ledger failed.
func budgetUnenforceable(cause error) error {
	return call.Errorf(call.BudgetExceeded, "the daily budget cannot be enforced, so nothing was sent: %v", cause)
}
