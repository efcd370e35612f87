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
	stated  bool
	whole   *usage.Money // as stated; nil for an unknown price
	held    usage.Money  // the estimates of the call's holds so far
	granted bool
	refusal error
}

// approve settles, on the first estimate that a call states, that a premium price is accepted and that a person
// approves where the owner wants to be asked. Nobody is asked if a hold of need would be refused anyway.
func (t *Tab) approve(ctx context.Context, whole, need *usage.Money) error {
	a := t.approval
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.stated && t.needsApproval(whole) {
		if a.refusal = t.checkLimits(ctx, need, "up to"); a.refusal == nil {
			a.refusal = a.Ask(ctx, t.call, t.model.ID, whole)
		}
		a.granted = a.refusal == nil
	}
	if !a.stated {
		a.stated, a.whole = true, whole
	}
	return cmp.Or(a.refusal, t.checkConsent())
}

// approveHold comes before the hold, so that no money waits on a person. It keeps a call's
// holds within what it stated, since a list opens its inputs again after the wait.
func (t *Tab) approveHold(ctx context.Context) error {
	if err := t.approve(ctx, t.estimate, t.estimate); err != nil || t.estimate == nil {
		return err
	}
	a := t.approval
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held += *t.estimate; a.whole != nil && a.held > *a.whole && t.needsApproval(&a.held) {
		return call.Errorf(call.ConfirmationRequired,
			"the inputs have grown since this call was estimated at %v, and more needs the user's approval; repeat it to ask for the rest", *a.whole)
	}
	return nil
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
