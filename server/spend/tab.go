package spend

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

// Tab is one call's spending on one model. Its holds may be used at the same time.
type Tab struct {
	spender  *Spender
	call     *call.Call
	model    *models.Model
	provider providers.Provider // nil until Connect
	approval *Approval
	pace     *Pace // set for a list's row
	estimate *usage.Money
	refusal  *call.Error // of a dry run
	holds    []*Hold
	batched  bool // it follows a batch or a list, which has a bill even when that is nothing

	mu       sync.Mutex
	billed   bool
	unpriced bool
	cost     usage.Money
	saved    usage.Money
	tokens   usage.Tokens
}

// Open begins a call's spending. The caller closes the tab, however the call ends.
func (s *Spender) Open(c *call.Call, model *models.Model, approval *Approval) *Tab {
	return &Tab{spender: s, call: c, model: model, approval: approval}
}

// Hold sets aside the price of the expected usage for each of count requests,
// all or none. A dry run gets no holds and no error.
func (t *Tab) Hold(ctx context.Context, expected providers.Usage, count int) ([]*Hold, error) {
	return t.HoldWithFee(ctx, expected, 0, count)
}

// HoldWithFee is [Tab.Hold] for a request that costs fee nano-dollars besides its tokens.
func (t *Tab) HoldWithFee(ctx context.Context, expected providers.Usage, fee int64, count int) ([]*Hold, error) {
	return t.holdEach(ctx, slices.Repeat([]providers.Usage{expected}, count), fee)
}

// HoldEach is [Tab.Hold] for requests that differ.
func (t *Tab) HoldEach(ctx context.Context, requests []providers.Usage) ([]*Hold, error) {
	if len(requests) == 0 {
		t.estimate = new(usage.Money)
		return nil, nil
	}
	return t.holdEach(ctx, requests, 0)
}

// Refuse returns its argument, except on a dry run, which goes on and reports it beside the estimate.
func (t *Tab) Refuse(err error) error {
	if err == nil || !t.model.DryRun {
		return err
	}
	t.refusal = cmp.Or(t.refusal, call.AsError(err))
	return nil
}

// holdEach sets aside the price of each of the requests, all or none.
func (t *Tab) holdEach(ctx context.Context, requests []providers.Usage, fee int64) ([]*Hold, error) {
	holds := make([]*Hold, len(requests))
	for i := range holds {
		holds[i] = &Hold{tab: t}
	}
	if price, ok := t.model.HeldPrice(); ok {
		t.estimate = new(usage.Money)
		for i, expected := range requests {
			h := holds[i]
			h.estimate, h.rates = new(usage.Money(price.Cost(expected)+fee)), new(price.For(expected))
			h.inputCost = new(usage.Money(price.Cost(expected.InputOnly())))
			*t.estimate += *h.estimate
		}
	} else {
		t.warnUnpriced()
	}
	if t.model.DryRun {
		t.foretell(ctx)
		t.quoteFlex(requests)
		return nil, nil
	}
	if err := t.approveHold(ctx); err != nil {
		return nil, err
	}

	charges := make([]usage.Charge, len(holds))
	for i := range charges {
		charges[i] = t.charge(holds[i].estimate)
	}
	ids, err := t.reserve(ctx, charges)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		holds[i].id = id
		holds[i].ledger, _ = t.spender.ledger(ctx) // open, since it gave the ids
	}
	t.track(holds...)
	return holds, nil
}

func (t *Tab) warnUnpriced() {
	if backend := t.model.Backend.Descriptor(); backend.ReportsCost {
		t.call.Warn("%s has no known price, so its cost is known only once %s reports it.%s", t.model.ID, backend.Title, t.model.DidYouMean())
	} else {
		t.call.Warn("%s has no known price, so its cost is reported as unpriced.%s", t.model.ID, t.model.DidYouMean())
	}
}

// foretell notes the refusal that the real call would meet first, for a dry run's bill.
func (t *Tab) foretell(ctx context.Context) {
	if err := cmp.Or(t.model.NoCredential, t.foretellConsent(), t.checkLimits(ctx, t.estimate, "up to")); err != nil {
		t.refusal = cmp.Or(t.refusal, call.AsError(err))
	}
}

// Resume returns the hold of a request that another process sent and did not settle.
func (t *Tab) Resume(ctx context.Context, id usage.CallID, estimate *usage.Money) (*Hold, error) {
	ledger, err := t.spender.ledger(ctx)
	if err != nil {
		return nil, err
	}
	h := &Hold{tab: t, ledger: ledger, id: id, estimate: estimate, inFlight: true}
	t.track(h)
	return h, nil
}

// track counts holds as in flight until they end, which the call's own end makes sure of.
func (t *Tab) track(holds ...*Hold) {
	t.spender.inFlight.Add(int32(len(holds)))
	t.holds = append(t.holds, holds...)
}

func (t *Tab) charge(estimate *usage.Money) usage.Charge {
	return usage.Charge{
		Group: t.call.ID, Estimate: estimate, Unlogged: t.call.Settings.NoUsageLog, Project: t.call.Caller.Project,
		Tool: t.call.Tool, Model: t.model.ID, Backend: string(t.model.Backend), Client: t.call.Caller.Client,
	}
}

func (t *Tab) add(cost *usage.Money, tokens usage.Tokens, saved usage.Money) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.billed, t.tokens, t.saved = true, t.tokens.Plus(tokens), t.saved+saved
	if cost == nil {
		t.unpriced = true
	} else {
		t.cost += *cost
	}
}

// Close ends the holds that are still open, and returns the bill. That is nil for a failure that cost nothing.
func (t *Tab) Close(ctx context.Context, failure error) *call.Bill {
	for _, h := range t.holds {
		h.abandon(ctx, cmp.Or(failure, context.Canceled))
	}
	if failure != nil && !t.billed && !t.batched {
		if len(t.holds) == 0 && !t.model.DryRun {
			t.recordRefusal(ctx, t.failureOf(failure))
		}
		return nil
	}
	bill := &call.Bill{Model: t.model.ID, Backend: t.model.Backend, Usage: t.tokens, Saved: t.saved, DryRun: t.model.DryRun}
	if !t.unpriced {
		bill.Cost = &t.cost
	}
	if bill.DryRun {
		bill.Estimate, bill.Refusal = t.estimate, t.refusal
		t.mentionEconomy()
	}
	bill.Budget = t.budgetAfter(ctx)
	return bill
}

// recordRefusal shows the owner a paid call that was turned down.
func (t *Tab) recordRefusal(ctx context.Context, failure usage.Failure) {
	if t.call.Settings.NoUsageLog || failure.Reason == usage.ReasonLedger { // which would only fail again, as slowly
		return
	}
	if ledger, err := t.spender.ledger(ctx); err == nil {
		_ = ledger.Refuse(ctx, t.charge(t.estimate), failure) // the caller needs the refusal, not this error
	}
}
