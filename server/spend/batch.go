package spend

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// StartBatchTimeout bounds the request that starts a batch.
const StartBatchTimeout = 2 * time.Minute

// ErrMaybeStarted marks a failure after which the service may have the batch all the same.
var ErrMaybeStarted = errors.New("the batch may have been started")

// A Batch is the money for many requests that are sent as one, in the half-price batch tier.
// Once it is started the money stays held, whatever becomes of this process, until each request is settled.
type Batch struct {
	// Calls names the requests in the ledger, for [Tab.ResumeBatch].
	Calls usage.Batch

	tab     *Tab
	ledger  *usage.Ledger
	service providers.Batcher
	holds   []*Hold // until it is started

	mu   sync.Mutex
	open map[usage.CallID]*usage.Money // the estimates of the requests that have no result yet
}

// HoldBatch sets aside the price of each request, all or none. A dry run gets no batch and no error.
func (t *Tab) HoldBatch(ctx context.Context, expected []providers.Usage) (*Batch, error) {
	holds, err := t.holdEach(ctx, expected, 0)
	if holds == nil {
		return nil, err
	}
	if holds[0].ledger == nil {
		return nil, call.Errorf(call.FileWriteError, "a batch cannot be collected without the ledger, so nothing was sent; run `gemdeck doctor`")
	}
	b, err := t.ResumeBatch(ctx, usage.Batch{First: holds[0].id, Last: holds[len(holds)-1].id})
	if err == nil {
		b.holds = holds
	}
	return b, err
}

// ResumeBatch returns a batch that any process held. What has been settled of it goes on the bill.
func (t *Tab) ResumeBatch(ctx context.Context, calls usage.Batch) (*Batch, error) {
	ledger, err := t.spender.ledger(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := ledger.BatchCalls(ctx, calls)
	if err != nil {
		return nil, call.LedgerError(err)
	}
	b := &Batch{Calls: calls, tab: t, ledger: ledger, service: t.provider.(providers.Batcher), open: map[usage.CallID]*usage.Money{}}
	t.batched = true
	for _, c := range rows {
		if c.State.Open() {
			b.open[c.ID] = c.Estimate
		} else if c.State != usage.Released {
			t.add(c.Cost, c.Tokens, c.Saved)
		}
	}
	return b, nil
}

// IsOver reports whether every request has ended.
func (b *Batch) IsOver() bool { return len(b.open) == 0 }

// BatchFollower follows a batch that has been started, at no further cost. See [providers.Batcher].
type BatchFollower interface {
	FindBatch(ctx context.Context, label string) (name string, err error)
	PollBatch(ctx context.Context, name string) (providers.BatchStatus, error)
	CancelBatch(ctx context.Context, name string) error
	ReadBatch(ctx context.Context, results string, nextSink func() providers.Sink, use func(providers.BatchResult) error) error
}

// Follower returns the free part of the batch's service.
func (b *Batch) Follower() BatchFollower { return b.service }

// Upload sends the requests ahead, which is free, and returns their file for Start.
func (b *Batch) Upload(ctx context.Context, requests iter.Seq2[providers.BatchRequest, error], scratch providers.Scratch) (string, error) {
	return b.service.UploadBatch(ctx, requests, scratch)
}

// Start makes the one billed request, and repeats it only after a failure that is known to have started nothing.
// Unless the error is [ErrMaybeStarted], it frees the money.
func (b *Batch) Start(ctx context.Context, file, label string) (name string, err error) {
	t, uncancelled := b.tab, context.WithoutCancel(ctx)
	if _, err := t.allowedNow(t.estimate); cmp.Or(context.Cause(ctx), err) != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	if err := b.ledger.Queue(uncancelled, b.Calls); err != nil {
		return "", refuseUnenforceable(err)
	}
	for _, h := range b.holds {
		h.end(func() error { return nil }) // the ledger keeps them from here on
	}
	for attempt := 0; ; attempt++ {
		sending, cancel := context.WithTimeout(uncancelled, StartBatchTimeout)
		name, err = b.service.StartBatch(sending, t.model.ID, file, label)
		cancel()
		failure, explained := errors.AsType[*providers.Error](err)
		switch {
		case err == nil:
			return name, nil
		case !explained || failure.MaybeBilled:
			return "", errors.Join(ErrMaybeStarted, err)
		case failure.Retryable && attempt < t.call.Settings.Retries && failure.RetryAfter <= MaxRetryDelay:
			if err = call.Sleep(ctx, cmp.Or(failure.RetryAfter, call.RetryDelay(attempt))); err == nil {
				_, err = t.allowedNow(t.estimate)
			}
		}
		if err != nil {
			return "", cmp.Or(b.End(uncancelled, false, err), err)
		}
	}
}

// Settle ends request i by its result, and reports whether an earlier process had got that far.
// Results may be settled at the same time.
func (b *Batch) Settle(ctx context.Context, i int, result providers.BatchResult) (id usage.CallID, repeated bool) {
	id = b.Calls.First + usage.CallID(i)
	b.mu.Lock()
	estimate, open := b.open[id]
	delete(b.open, id)
	b.mu.Unlock()
	if !open {
		return id, true
	}
	b.tab.spender.inFlight.Add(1)
	h := &Hold{tab: b.tab, ledger: b.ledger, id: id, estimate: estimate}
	if result.Err != nil {
		h.release(context.WithoutCancel(ctx), result.Err)
	} else {
		h.Settle(ctx, result.Reply, MissingOutputCode(providers.Image, result.Reply))
	}
	return id, false
}

// End closes the requests that got no result: at their estimates if they may have been billed, and otherwise at no cost.
func (b *Batch) End(ctx context.Context, maybeBilled bool, cause error) error {
	ctx = context.WithoutCancel(ctx)
	rows, err := b.ledger.BatchCalls(ctx, b.Calls)
	failure := b.tab.failureOf(cmp.Or(cause, context.Canceled))
	for _, c := range rows {
		if estimate, unanswered := b.open[c.ID]; unanswered && maybeBilled {
			b.tab.add(estimate, usage.Tokens{}, 0)
		} else if !unanswered && c.State.Open() { // its result came when the ledger could not be written
			err = cmp.Or(err, b.ledger.MarkUnknown(ctx, c.ID, usage.Failure{}))
		}
	}
	if err == nil {
		err = b.ledger.EndBatch(ctx, b.Calls, maybeBilled, failure)
	}
	if err != nil {
		return call.LedgerError(err)
	}
	return nil
}
