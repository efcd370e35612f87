package usage

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// maxCost bounds one call, far above any real one, so that no sum can overflow.
const maxCost = 1_000_000 * Dollar

func checkCost(m *Money) error {
	if m != nil && (*m < 0 || *m > maxCost) {
		return fmt.Errorf("a call cannot cost %v: give an amount from $0 to %v", *m, maxCost)
	}
	return nil
}

// Hold reserves the estimates of all the charges, or of none, under every limit given, in one
// transaction. The limits are those that cover the charges. It fails with an [*OverBudgetError] if
// they do not fit, and with [ErrUnpriced] if there is a limit and one has no estimate. The holds
// last until they are ended or this process dies.
func (l *Ledger) Hold(ctx context.Context, limits Limits, zone *time.Location, charges []Charge) ([]CallID, error) {
	var need Money
	for _, charge := range charges {
		if err := checkCost(charge.Estimate); err != nil {
			return nil, err
		}
		if charge.Estimate != nil {
			need += *charge.Estimate
		} else if len(limits) > 0 {
			return nil, ErrUnpriced
		}
	}
	ids := make([]CallID, len(charges))
	err := l.write(ctx, func(t *tx) error {
		current, err := gauges(t, limits, t.now, zone)
		if err != nil {
			return err
		}
		if err := Admit(current, need); err != nil {
			return err
		}
		for i, charge := range charges {
			if ids[i], err = t.addCall(Call{Charge: charge, State: Held, Cost: charge.Estimate}); err != nil {
				return err
			}
			if err := t.exec(`INSERT INTO holds (call_id, lease_until) VALUES (?, ?)`, ids[i], t.leaseEnd()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		l.leases.keep(id)
	}
	return ids, nil
}

// MarkSent records that the request is about to leave. It must not leave unless this succeeds:
// [ErrHoldLost] means that the hold lapsed, and that its money may have gone to another call.
func (l *Ledger) MarkSent(ctx context.Context, id CallID) error {
	return l.write(ctx, func(t *tx) error {
		if err := t.update(ErrHoldLost, `UPDATE holds SET sent = 1 WHERE call_id = ?`, id); err != nil {
			return err
		}
		return t.exec(`UPDATE calls SET sent_at = ? WHERE id = ? AND sent_at IS NULL`, t.now.UnixMilli(), id)
	})
}

// MarkUnsent takes a call back from Sent to Held, while an unbilled failure waits for its retry.
// It fails with [ErrHoldLost] if the hold has lapsed.
func (l *Ledger) MarkUnsent(ctx context.Context, id CallID) error {
	return l.record(ctx, func(t *tx) error {
		return t.update(ErrHoldLost, `UPDATE holds SET sent = 0 WHERE call_id = ?`, id)
	})
}

// Settlement is what an answered call turned out to cost.
type Settlement struct {
	Model   string // the model that answered; "" keeps the one that was asked
	Tokens  Tokens
	Cost    *Money // nil keeps the estimate, so a call that had none stays unpriced
	Saved   Money  // by a half-price tier
	Rates   map[string]float64
	Failure Failure // for a reply that was billed and yet of no use
}

// Settle ends a call at its real cost, even if that is over the estimate or the limit. An answer
// may come late, so it also settles a call that was given up for lost. It does so once, and
// after that fails with [ErrEnded].
func (l *Ledger) Settle(ctx context.Context, id CallID, s Settlement) error {
	return l.end(ctx, ending{id, Settled, s})
}

// Release ends a call that is known not to have been billed, and frees its estimate.
func (l *Ledger) Release(ctx context.Context, id CallID, failure Failure) error {
	return l.end(ctx, ending{id, Released, Settlement{Failure: failure}})
}

// MarkUnknown ends a call that may have been billed. It counts at its estimate, even if its
// hold had lapsed: with no limit set, such a request is sent all the same.
func (l *Ledger) MarkUnknown(ctx context.Context, id CallID, failure Failure) error {
	return l.end(ctx, ending{id, Unknown, Settlement{Failure: failure}})
}

// An ending is the state that a call ends in. Only a settled one has more than a failure to tell.
type ending struct {
	ID    CallID
	State State
	Settlement
}

func (l *Ledger) end(ctx context.Context, e ending) error {
	defer l.leases.drop(e.ID)
	return l.recordFact(ctx, fact{Ended: &e})
}

func (t *tx) endCall(e ending, at time.Time) error {
	c, err := findCall(t, e.ID)
	if err != nil {
		return err
	}
	if c.State == Settled || c.State == Refused || c.State == Corrected && e.State != Settled {
		return fmt.Errorf("call %d is %s: %w", e.ID, c.State, ErrEnded)
	}
	if c.State == Queued {
		if err := t.dequeue(c); err != nil {
			return err
		}
	}
	switch c.State, c.Failure = e.State, e.Failure; e.State {
	case Settled:
		c.Model, c.Cost = cmp.Or(e.Model, c.Model), cmp.Or(e.Cost, c.Estimate)
		c.Tokens, c.Rates, c.Saved = e.Tokens, e.Rates, e.Saved
	case Released:
		c.Cost = new(Money)
	default:
		c.Cost = c.Estimate
	}
	if err := checkCost(c.Cost); err != nil {
		return err
	}
	if !c.SentAt.IsZero() {
		c.Duration = max(at.Sub(c.SentAt), 0)
	}
	return t.saveEnded(c)
}

// Correct replaces the estimate of an Unknown call with what its owner found it to cost. A cost
// of 0 voids it. A correction can itself be corrected; no other call can.
func (l *Ledger) Correct(ctx context.Context, id CallID, cost Money) error {
	if err := checkCost(&cost); err != nil {
		return err
	}
	return l.write(ctx, func(t *tx) error {
		c, err := findCall(t, id)
		if err != nil {
			return err
		}
		if c.State != Unknown && c.State != Corrected {
			return fmt.Errorf("call %d is %s, and only an unknown charge can be corrected", id, c.State)
		}
		c.State, c.Cost = Corrected, &cost
		return t.saveEnded(c)
	})
}

// Refuse records a call that was turned away, for the dashboard to show. It is in no total.
func (l *Ledger) Refuse(ctx context.Context, charge Charge, failure Failure) error {
	return l.recordFact(ctx, fact{Refused: &Call{Charge: charge, State: Refused, Failure: failure, Cost: new(Money), At: l.now()}})
}
