package spend

import (
	"context"
	"errors"
	"slices"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// Budget returns where today's spending and every limit stand, over all processes.
func (s *Spender) Budget(ctx context.Context, settings call.Settings) (*call.Budget, error) {
	ledger, err := s.ledger(ctx)
	if err != nil {
		return nil, err
	}
	gauges, err := ledger.Gauges(ctx, settings.Limits, settings.Zone)
	if err != nil {
		return nil, call.LedgerError(err)
	}
	budget := &call.Budget{Paused: settings.Paused, Limits: gauges, PausedScopes: settings.PausedScopes}
	var today usage.Standing
	if i := slices.IndexFunc(gauges, usage.Gauge.IsOverallDaily); i >= 0 {
		today, budget.Limit, budget.Left = gauges[i].Standing, &gauges[i].Amount, &gauges[i].Free
	} else if today, err = ledger.Standing(ctx, settings.Zone); err != nil {
		return nil, call.LedgerError(err)
	}
	budget.Spent, budget.Held, budget.ResetsAt = today.Spent, today.Held, today.ResetsAt
	if settings.LimitErr != nil {
		budget.Problem = settings.LimitErr.Error()
	}
	return budget, nil
}

// own returns settings with only the limits and pauses that cover this call.
func (t *Tab) own(settings call.Settings) call.Settings {
	by := t.call.Caller
	settings.Limits = settings.Limits.Covering(by.Project, by.Client)
	settings.PausedScopes = slices.DeleteFunc(slices.Clone(settings.PausedScopes), func(s usage.Scope) bool { return !s.Covers(by.Project, by.Client) })
	return settings
}

// allowedNow returns the call's own settings of this moment, not of its start. It fails if
// anything but the spending so far forbids a request with this estimate.
func (t *Tab) allowedNow(estimate *usage.Money) (call.Settings, error) {
	s, err := call.ReadSettings(t.spender.config)
	if err != nil {
		return s, err
	}
	s = t.own(s)
	zero := slices.IndexFunc(s.Limits, func(l usage.Limit) bool { return l.Amount == 0 })
	switch {
	case s.LimitErr != nil:
		return s, refuse(usage.ReasonBadSettings, "paid calls are refused until the owner corrects the budget: %v", s.LimitErr)
	case s.Paused:
		return s, refusePaused(usage.Scope{})
	case len(s.PausedScopes) > 0:
		return s, refusePaused(s.PausedScopes[0])
	case zero >= 0:
		return s, refuseAtZero(s.Limits[zero])
	case len(s.Limits) > 0 && estimate == nil:
		return s, refuse(usage.ReasonUnpriced, "%s has no known price, so it cannot be held to %v; "+
			"use a model from list_models, or have the owner run `gemdeck models update` or give it a price in config.toml.%s",
			t.model.ID, s.Limits[0], t.model.DidYouMean())
	}
	return s, nil
}

// reserve holds the charges under every limit, waiting while only other calls'
// holds are in the way. It returns no ids when there is no limit and no usable ledger.
func (t *Tab) reserve(ctx context.Context, charges []usage.Charge) ([]usage.CallID, error) {
	for waiting := false; ; waiting = true {
		ids, blocked, err := t.tryToReserve(ctx, charges)
		if blocked == nil {
			return ids, err
		}
		if !waiting {
			t.call.Progress("Waiting for other calls to free the budget")
		}
		if err := t.spender.waiters.await(ctx, t.call.Caller, blocked); err != nil {
			return nil, err
		}
	}
}

func (t *Tab) tryToReserve(ctx context.Context, charges []usage.Charge) (ids []usage.CallID, blocked *usage.OverBudgetError, err error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	settings, err := t.allowedNow(charges[0].Estimate)
	if err != nil {
		return nil, nil, err
	}
	ledger, err := t.spender.ledger(ctx)
	if err == nil {
		ids, err = ledger.Hold(ctx, settings.Limits, settings.Zone, charges)
	}
	over, isOver := errors.AsType[*usage.OverBudgetError](err)
	switch {
	case err == nil:
		return ids, nil, nil
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case isOver && over.Blocked:
		return nil, over, nil
	case isOver:
		return nil, nil, t.refuseOver(ctx, over, "up to")
	case len(settings.Limits) > 0:
		return nil, nil, refuseUnenforceable(err)
	}
	t.call.Warn("this call is missing from the ledger: %v", err)
	return nil, nil, nil
}

// CheckAffordable refuses a call that no hold could admit, before its media leave
// this computer. It sets nothing aside: the hold still decides.
func (t *Tab) CheckAffordable(ctx context.Context, least providers.Usage) error {
	if price, ok := t.model.HeldPrice(); ok {
		t.estimate = new(usage.Money(price.Cost(least)))
	}
	return t.checkLimits(ctx, t.estimate, "at least")
}

// checkLimits returns the refusal that a hold of this amount would meet, however long it waited.
func (t *Tab) checkLimits(ctx context.Context, need *usage.Money, bound string) error {
	settings, err := t.allowedNow(need)
	if err != nil || len(settings.Limits) == 0 {
		return err
	}
	budget, err := t.spender.Budget(ctx, settings)
	if err != nil {
		return refuseUnenforceable(err)
	}
	if over, ok := errors.AsType[*usage.OverBudgetError](usage.Admit(budget.Limits, *need)); ok && !over.Blocked {
		return t.refuseOver(ctx, over, bound)
	}
	return nil
}

// budgetAfter returns the budget for the call's bill, or nil when no limit covers the call.
// It warns of each limit that is nearly spent.
func (t *Tab) budgetAfter(ctx context.Context) *call.Budget {
	settings := t.own(t.call.Settings)
	if len(settings.Limits) == 0 {
		return nil
	}
	budget, err := t.spender.Budget(ctx, settings)
	if err != nil {
		return nil // the result matters more than this courtesy
	}
	for _, g := range budget.Limits {
		if g.Amount > 0 && g.NearlySpent() {
			t.call.Warn("%d%% of %v is spent, and %v is left until %s; tell the user before making many more paid calls",
				int(100*float64(g.Spent)/float64(g.Amount)), g.Limit, g.Free, g.ResetsAt.Format(resetLayout))
			t.notify(ctx, LimitNotice{g, g.Spent >= g.Amount})
		}
	}
	if len(budget.Limits) == 1 && budget.Limit != nil {
		budget.Limits = nil // the other fields say it all, and an agent pays for every byte
	}
	return budget
}

// A LimitNotice says that a limit is at least 80% spent, or has been reached.
type LimitNotice struct {
	usage.Gauge
	// Reached is set when it is all spent, or has refused a call that would have fitted at the period's start.
	Reached bool
}

func (t *Tab) notify(ctx context.Context, notice LimitNotice) {
	if t.spender.OnLimit != nil && !t.model.DryRun {
		t.spender.OnLimit(ctx, notice)
	}
}
