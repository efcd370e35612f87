package engine

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/usage"
)

// Time-outs of one billed request.
const (
	quickTimeout = 120 * time.Second // text and image analysis
	slowTimeout  = 600 * time.Second
)

const (
	firstRetryDelay = 500 * time.Millisecond
	// maxRetryDelay is the longest wait that an API may ask for and get.
	maxRetryDelay = 90 * time.Second
)

// hold is the money set aside for one request. It ends settled, released or unknown.
type hold struct {
	call     *call
	ledger   *usage.Ledger // nil when the call goes unrecorded
	id       usage.CallID
	estimate *usage.Money
	rates    *providers.Price // those of the estimate
	// out is set from when a request leaves until it is known what came of it.
	out    bool
	ending sync.Once
}

// hold sets aside the price of the expected usage for each of count requests,
// all or none. A dry run gets no holds and no error.
func (c *call) hold(ctx context.Context, expected providers.Usage, count int) ([]*hold, error) {
	return c.holdWithFee(ctx, expected, 0, count)
}

// holdWithFee is hold for a request that costs fee nano-dollars besides its tokens.
func (c *call) holdWithFee(ctx context.Context, expected providers.Usage, fee int64, count int) ([]*hold, error) {
	var estimate *usage.Money
	var rates *providers.Price
	if price, ok := c.model.priceOf(c.model.Model); ok {
		estimate, rates = new(usage.Money(price.Cost(expected)+fee)), new(price.For(expected))
		c.spending.estimate = new(*estimate * usage.Money(count))
	} else if c.model.backend == providers.OpenRouter {
		c.warn("%s has no known price, so its cost is known only once OpenRouter reports it", c.model.ID)
	} else {
		c.warn("%s has no known price, so its cost is reported as unpriced", c.model.ID)
	}
	needsConsent := c.model.needsConsent()
	switch {
	case c.model.dryRun && needsConsent:
		c.warn("%s is a premium model: the real call needs confirm_paid", c.model.ID)
		return nil, nil
	case c.model.dryRun:
		return nil, nil
	case needsConsent:
		return nil, errorf(ConfirmationRequired, "%s is a premium model, and this call is estimated at %s; "+
			"if the user agrees, repeat it with confirm_paid: true (--confirm-paid in a shell)", c.model.ID, priceTag(c.spending.estimate))
	}

	charges := make([]usage.Charge, count)
	for i := range charges {
		charges[i] = c.charge(estimate)
	}
	ids, err := c.reserve(ctx, charges)
	if err != nil {
		return nil, err
	}
	holds := make([]*hold, count)
	for i := range holds {
		holds[i] = &hold{call: c, estimate: estimate, rates: rates}
		if ids != nil {
			holds[i].id = ids[i]
			holds[i].ledger, _ = c.engine.Ledger(ctx) // open, since it gave the ids
		}
	}
	c.track(holds...)
	return holds, nil
}

// track counts holds as in flight until they end, which the call's own end makes sure of.
func (c *call) track(holds ...*hold) {
	c.engine.inFlight.Add(int32(len(holds)))
	c.spending.holds = append(c.spending.holds, holds...)
}

func (c *call) charge(estimate *usage.Money) usage.Charge {
	if c.settings.NoUsageLog {
		return usage.Charge{Group: c.job.id, Estimate: estimate}
	}
	return usage.Charge{
		Group: c.job.id, Estimate: estimate,
		Tool: c.tool, Model: c.model.ID, Backend: string(c.model.backend), Client: c.by.Client,
	}
}

// generate sends the request and settles the hold by its reply. The caller discards the answer.
func (h *hold) generate(ctx context.Context, timeout time.Duration, req providers.Request) (*answer, error) {
	m, got := h.call.model, &answer{}
	req.Model = m.ID
	if h.call.settings.Limit != nil {
		req.Ceiling = h.rates
	}
	err := h.send(ctx, timeout, func(ctx context.Context) (err error) {
		req.Sink = got.freshSink(h.call.engine.store)
		got.Reply, err = m.provider.Generate(ctx, req)
		return err
	})
	if err != nil {
		defer got.discard()
		return nil, h.call.salvage(ctx, got, h, err)
	}
	h.settle(ctx, got.Reply, shortfall(req.Output, got.Reply))
	return got, nil
}

// send makes the billed request, and repeats it only after a failure that is
// known to be unbilled. Cancelling ctx stops a request that has not left, never
// one that has. A failure ends the hold; after success the caller settles it.
func (h *hold) send(ctx context.Context, timeout time.Duration, request func(context.Context) error) error {
	lasting := context.WithoutCancel(ctx)
	for attempt := 0; ; attempt++ {
		if err := h.depart(ctx); err != nil {
			h.release(lasting, err)
			return err
		}
		sending, cancel := context.WithTimeout(lasting, timeout)
		h.out = true
		err := request(sending)
		cancel()
		if err == nil {
			return nil
		}
		failure, explained := errors.AsType[*providers.Error](err)
		if !explained || failure.MaybeBilled {
			return h.giveUp(lasting, err)
		}
		h.out = false
		if failure.Retryable && attempt < h.call.settings.Retries && failure.RetryAfter <= maxRetryDelay {
			err = h.waitToRetry(ctx, cmp.Or(failure.RetryAfter, firstRetryDelay<<attempt))
		}
		if err != nil {
			h.release(lasting, err)
			return err
		}
	}
}

// depart is the last check before a request leaves, and records that it has.
func (h *hold) depart(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	settings, err := h.call.engine.settings()
	if err != nil {
		return err
	}
	if err := settings.allowsSpending(h.call.model.ID, h.estimate); err != nil || h.ledger == nil {
		return err
	}
	if err := h.ledger.MarkSent(context.WithoutCancel(ctx), h.id); err != nil && settings.Limit != nil {
		return unenforceable(err)
	} else if err != nil {
		h.call.warn("this call is missing from the ledger: %v", err)
	}
	return nil
}

func (h *hold) waitToRetry(ctx context.Context, delay time.Duration) error {
	h.call.progress("The API is busy; trying again in %v", delay.Round(time.Second))
	if h.ledger != nil {
		_ = h.ledger.MarkUnsent(context.WithoutCancel(ctx), h.id) // staying "sent" errs on the safe side
	}
	return pause(ctx, delay+rand.N(delay/10+1)) // spread, so that a batch does not return at once
}

// settle prices the reply. code says how it fell short of what was asked, if it did.
func (h *hold) settle(ctx context.Context, reply providers.Reply, code Code) {
	c := h.call
	settlement := usage.Settlement{Model: c.model.ID, Cost: h.estimate, ErrorCode: string(code)}
	price, priced := c.model.priceOf(c.model.Model)
	if served, ok := c.model.catalogue.Find(reply.ModelVersion); ok {
		if own, ok := c.model.priceOf(served); ok {
			settlement.Model, price, priced = served.ID, own, true
		}
	}
	if reply.Usage != nil {
		settlement.Tokens = usage.Tokens(*reply.Usage)
	}
	switch {
	case reply.ReportedCost != nil:
		settlement.Cost = new(usage.Money(*reply.ReportedCost))
	case priced && reply.Usage != nil:
		settlement.Cost, settlement.Rates = new(usage.Money(price.Cost(*reply.Usage))), price.Rates()
	case priced:
		c.warn("the reply gave no usage, so the call counts at its estimate")
	}
	c.spending.add(settlement.Cost, settlement.Tokens)
	if c.settings.NoUsageLog {
		settlement = usage.Settlement{Cost: settlement.Cost}
	}
	h.end(func() error { return h.ledger.Settle(context.WithoutCancel(ctx), h.id, settlement) })
}

// release frees the money of a request that was certainly not billed.
func (h *hold) release(ctx context.Context, cause error) {
	h.end(func() error { return h.ledger.Release(ctx, h.id, string(AsError(cause).Code)) })
}

// giveUp counts a request that may have been billed at its estimate.
func (h *hold) giveUp(ctx context.Context, cause error) error {
	code := AsError(cause).Code
	h.call.spending.add(h.estimate, usage.Tokens{})
	h.end(func() error { return h.ledger.MarkUnknown(ctx, h.id, string(code)) })
	return errorf(code, "%s. The request may have been billed, so it was not repeated and counts at its estimate (%s)",
		strings.TrimSuffix(cause.Error(), "."), priceTag(h.estimate))
}

// abandon ends a hold that its call left open: one that was never used, or whose call panicked.
func (h *hold) abandon(ctx context.Context, cause error) {
	if h.out {
		_ = h.giveUp(ctx, cause) // the call reports the cause itself
	} else {
		h.release(ctx, cause)
	}
}

// end writes the hold's last state, once. A ledger that fails now must not cost the user the result.
func (h *hold) end(record func() error) {
	h.ending.Do(func() {
		defer h.call.engine.inFlight.Add(-1)
		h.out = false
		if h.ledger == nil {
			return
		}
		// A video's hold may have been settled by a process that died before it could say so.
		if err := record(); err != nil && !errors.Is(err, usage.ErrEnded) {
			h.call.warn("the ledger could not be updated, so this call counts there at its estimate: %v", err)
		}
	})
}

func priceTag(amount *usage.Money) string {
	if amount == nil {
		return "an unknown price"
	}
	return amount.String()
}
