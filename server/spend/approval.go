package spend

import (
	"cmp"
	"context"
	"sync"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// Approval is what the tabs of one tool call share, so that a person is asked about it as a whole.
type Approval struct {
	// Ask returns nil once a person has approved the estimate, which is nil for an unknown price.
	Ask func(ctx context.Context, c *call.Call, model string, estimate *usage.Money) error

	mu      sync.Mutex
	held    usage.Money // the estimates of the call's holds so far
	isWhole bool        // the call has stated its whole estimate, which then stands for every hold
	granted bool
	refusal error
}

// Approve is for a call that takes its holds in several steps. It settles once, on the estimate
// of them all, what each hold would: that a premium price is accepted, and that a
// person approves where the owner wants to be asked. A dry run gets no error.
func (t *Tab) Approve(ctx context.Context, whole *usage.Money) error {
	if t.estimate = whole; t.model.DryRun {
		return nil
	}
	a := t.approval
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.isWhole {
		a.refusal, a.isWhole = t.askIfAbove(ctx, whole, new(usage.Money)), true
	}
	return cmp.Or(a.refusal, t.checkConsent())
}

// approveHold comes before the hold, so that no money waits on a person.
func (t *Tab) approveHold(ctx context.Context) error {
	a := t.approval
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.isWhole && a.refusal == nil {
		total := t.estimate
		if total != nil {
			a.held += *total
			total = new(a.held)
		}
		a.refusal = t.askIfAbove(ctx, total, t.estimate)
	}
	return cmp.Or(a.refusal, t.checkConsent())
}

// askIfAbove troubles nobody with a call whose next hold, of need, would be refused anyway.
func (t *Tab) askIfAbove(ctx context.Context, estimate, need *usage.Money) error {
	if !t.needsApproval(estimate) {
		return nil
	}
	if estimate == nil {
		need = nil
	}
	if err := t.checkLimits(ctx, need, "up to"); err != nil {
		return err
	}
	err := t.approval.Ask(ctx, t.call, t.model.ID, estimate)
	t.approval.granted = err == nil
	return err
}

// needsApproval counts an unknown price as above any amount.
func (t *Tab) needsApproval(estimate *usage.Money) bool {
	above := t.call.Settings.AskAbove
	return above != nil && (estimate == nil || *estimate > *above)
}

// SureToLackConsent reports whether the call will be refused as premium, whatever its estimate.
func (t *Tab) SureToLackConsent() bool {
	return t.model.NeedsConsent() && t.call.Settings.AskAbove == nil
}

func (t *Tab) checkConsent() error {
	if !t.model.NeedsConsent() || t.approval.granted {
		return nil
	}
	return call.Errorf(call.ConfirmationRequired, "%s is a premium model, and this call is estimated at %s; "+
		"if the user agrees, repeat it with confirm_paid: true (--confirm-paid in a shell)", t.model.ID, describePrice(t.estimate))
}

// foretellConsent is what a dry run says of consent and approval.
func (t *Tab) foretellConsent() error {
	if !t.needsApproval(t.estimate) {
		return t.checkConsent()
	}
	t.call.Warn("the real call will wait for the user's approval, which the owner wants above %v", *t.call.Settings.AskAbove)
	return nil
}
