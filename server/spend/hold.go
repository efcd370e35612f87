package spend

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// MaxRetryDelay is the longest wait that an API may ask for and get.
const MaxRetryDelay = 90 * time.Second

// Hold is the money set aside for one request. It ends settled, released or unknown.
type Hold struct {
	tab       *Tab
	ledger    *usage.Ledger // nil when the call goes unrecorded
	id        usage.CallID
	estimate  *usage.Money
	rates     *providers.Price // those of the estimate
	inputCost *usage.Money     // the part of the estimate that is the prompt
	// inFlight is set from when a request leaves until it is known what came of it.
	inFlight bool
	ending   sync.Once
}

// ID names the request in the ledger. It is zero when the call goes unrecorded.
func (h *Hold) ID() usage.CallID { return h.id }

// Estimate is the amount held, or nil when the model is unpriced.
func (h *Hold) Estimate() *usage.Money { return h.estimate }

// Generate sends the request and settles the hold by its reply. Each attempt gets a sink of its own from newSink.
func (h *Hold) Generate(ctx context.Context, timeout time.Duration, req providers.Request, newSink func() providers.Sink) (reply providers.Reply, err error) {
	switch req.Model, req.Tier = h.tab.model.ID, h.tab.model.Tier; req.Tier {
	case providers.Flex:
		timeout += providers.FlexTimeout
	case providers.Batch: // alone, it would be billed at twice what is held
		return reply, call.Invalid("this call cannot be sent as a batch; leave economy out")
	}
	if len(h.tab.own(h.tab.call.Settings).Limits) > 0 {
		req.Ceiling = h.rates
	}
	err = h.send(ctx, timeout, func(ctx context.Context) (err error) {
		req.Sink = newSink()
		reply, err = h.tab.provider.Generate(ctx, req)
		return err
	})
	if err == nil {
		h.Settle(ctx, reply, MissingOutputCode(req.Output, reply))
	} else if req.Tier == providers.Flex {
		err = explainFullTier(err)
	}
	return reply, err
}

// send makes the billed request, and repeats it only after a failure that is
// known to be unbilled. Cancelling ctx stops a request that has not left, never
// one that has. A failure ends the hold; after success the caller settles it.
func (h *Hold) send(ctx context.Context, timeout time.Duration, request func(context.Context) error) error {
	uncancelled := context.WithoutCancel(ctx)
	for attempt := 0; ; {
		if err := h.takeTurn(ctx); err != nil {
			h.release(uncancelled, err)
			return err
		}
		sending, cancel := context.WithTimeout(uncancelled, timeout)
		h.inFlight = true
		busy, err := h.tab.pace.during(func() error { return request(sending) })
		timedOut := sending.Err() != nil
		cancel()
		if err == nil {
			return nil
		}
		failure, explained := errors.AsType[*providers.Error](err)
		if explained && timedOut {
			failure.Cause = providers.Cause(usage.ReasonTimedOut)
		}
		if !explained || failure.MaybeBilled {
			return h.GiveUp(uncancelled, err)
		}
		h.inFlight = false
		if busy { // the pace does the waiting, and no retry is used up
			h.markUnsent(ctx)
			continue
		}
		if failure.Retryable && attempt < h.tab.call.Settings.Retries && failure.RetryAfter <= MaxRetryDelay {
			err = h.waitToRetry(ctx, cmp.Or(failure.RetryAfter, call.RetryDelay(attempt)))
			attempt++
		}
		if err != nil {
			h.release(uncancelled, err)
			return err
		}
	}
}

// takeTurn waits until the request may leave.
func (h *Hold) takeTurn(ctx context.Context) error {
	if err := h.tab.pace.enter(ctx); err != nil {
		return err
	}
	err := h.markSent(ctx)
	if err != nil {
		h.tab.pace.leave(context.Canceled)
	}
	return err
}

// markSent is the last check before a request leaves, and records that it has.
func (h *Hold) markSent(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	settings, err := h.tab.allowedNow(h.estimate)
	if err != nil || h.ledger == nil {
		return err
	}
	if err := h.ledger.MarkSent(context.WithoutCancel(ctx), h.id); err != nil && len(settings.Limits) > 0 {
		return refuseUnenforceable(err)
	} else if err != nil {
		h.tab.call.Warn("this call is missing from the ledger: %v", err)
	}
	return nil
}

func (h *Hold) markUnsent(ctx context.Context) {
	if h.ledger != nil {
		_ = h.ledger.MarkUnsent(context.WithoutCancel(ctx), h.id) // staying "sent" errs on the safe side
	}
}

func (h *Hold) waitToRetry(ctx context.Context, delay time.Duration) error {
	h.tab.call.Progress("The API is busy; trying again in %v", delay.Round(time.Second))
	h.markUnsent(ctx)
	return call.Sleep(ctx, delay+rand.N(delay/10+1)) // spread, so that a batch does not return at once
}

// Settle prices the reply. code says how it fell short of what was asked, if it did.
func (h *Hold) Settle(ctx context.Context, reply providers.Reply, code call.Code) {
	t := h.tab
	if reply.ImplausibleUsage || reply.ReportedCost != nil && !h.couldCost(usage.Money(*reply.ReportedCost)) {
		t.call.Warn("the reply's usage is impossible, so the call counts at its estimate until the owner corrects it")
		t.add(h.estimate, usage.Tokens{}, 0)
		h.end(func() error {
			return h.ledger.MarkUnknown(context.WithoutCancel(ctx), h.id, usage.Failure{ErrorCode: string(code), Reason: usage.ReasonBadUsage})
		})
		return
	}
	served, price, priced := t.model.ServedBy(reply.ModelVersion)
	settlement := usage.Settlement{Model: served, Cost: h.estimate, Failure: usage.Failure{ErrorCode: string(code)}}
	if reply.Usage != nil {
		settlement.Tokens = usage.Tokens(*reply.Usage)
	}
	switch {
	case reply.ReportedCost != nil:
		settlement.Cost = new(usage.Money(*reply.ReportedCost))
	case priced && reply.Usage != nil:
		cost, saved := costIn(reply.Tier, price, *reply.Usage)
		settlement.Cost, settlement.Saved, settlement.Rates = &cost, saved, price.In(reply.Tier).Rates()
		if t.model.Tier != providers.Standard && reply.Tier != t.model.Tier {
			t.call.Warn("the service did not report the economy tier, so the call counts at the full price")
		}
	case reply.PromptBlocked && h.inputCost != nil:
		settlement.Cost = h.inputCost
		t.call.Warn("the block gave no usage, so the call counts at the estimate of its input")
	case priced:
		t.call.Warn("the reply gave no usage, so the call counts at its estimate")
	}
	t.add(settlement.Cost, settlement.Tokens, settlement.Saved)
	if t.call.Settings.NoUsageLog {
		settlement = usage.Settlement{Cost: settlement.Cost, Saved: settlement.Saved}
	}
	h.end(func() error { return h.ledger.Settle(context.WithoutCancel(ctx), h.id, settlement) })
}

// couldCost reports whether a backend's own figure for the request can be believed.
func (h *Hold) couldCost(cost usage.Money) bool {
	const slack = 100 * usage.Dollar // far more than a reply can overshoot by
	return cost >= 0 && cost <= slack+10*(*cmp.Or(h.estimate, new(slack)))
}

// release frees the money of a request that was certainly not billed.
func (h *Hold) release(ctx context.Context, cause error) {
	h.end(func() error { return h.ledger.Release(ctx, h.id, h.tab.failureOf(cause)) })
}

// GiveUp counts a request that may have been billed at its estimate.
func (h *Hold) GiveUp(ctx context.Context, cause error) error {
	failure := h.tab.failureOf(cause)
	h.tab.add(h.estimate, usage.Tokens{}, 0)
	h.end(func() error { return h.ledger.MarkUnknown(ctx, h.id, failure) })
	return call.Errorf(call.Code(failure.ErrorCode), "%s. The request may have been billed, so it was not repeated and counts at its estimate (%s)",
		strings.TrimSuffix(cause.Error(), "."), describePrice(h.estimate))
}

// abandon ends a hold that its call left open: one that was never used, or whose call panicked.
func (h *Hold) abandon(ctx context.Context, cause error) {
	if h.inFlight {
		_ = h.GiveUp(ctx, cause) // the call reports the cause itself
	} else {
		h.release(ctx, cause)
	}
}

// end writes the hold's last state, once. A ledger that fails now must not cost the user the result.
func (h *Hold) end(record func() error) {
	h.ending.Do(func() {
		defer h.tab.spender.inFlight.Add(-1)
		h.inFlight = false
		if h.ledger == nil {
			return
		}
		// A video's hold may have been settled by a process that died before it could say so.
		if err := record(); err != nil && !errors.Is(err, usage.ErrEnded) {
			h.tab.call.Warn("the ledger could not be updated, so this call counts there at its estimate: %v", err)
		}
	})
}

func describePrice(amount *usage.Money) string {
	if amount == nil {
		return "an unknown price"
	}
	return amount.String()
}

// MissingOutputCode returns the code for a reply that lacks what was asked, or "".
func MissingOutputCode(wanted providers.Modality, reply providers.Reply) call.Code {
	wantsMedia := wanted != providers.Text
	switch {
	case wantsMedia && len(reply.Media) > 0, !wantsMedia && reply.Text != "":
		return ""
	case reply.Finish == providers.Blocked:
		return call.ContentBlocked
	case wanted == providers.Image:
		return call.NoImagesGenerated
	}
	return call.APIError
}
