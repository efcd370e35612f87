package usage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
	return l.end(ctx, id, []State{Held, Sent, Queued, Released, Unknown, Corrected}, func(c *Call) {
		c.State, c.Failure = Settled, s.Failure
		c.Model, c.Cost = cmp.Or(s.Model, c.Model), cmp.Or(s.Cost, c.Estimate)
		c.Tokens, c.Rates, c.Saved = s.Tokens, s.Rates, s.Saved
	})
}

// Release ends a call that is known not to have been billed, and frees its estimate.
func (l *Ledger) Release(ctx context.Context, id CallID, failure Failure) error {
	return l.end(ctx, id, []State{Held, Sent, Queued, Unknown, Released}, func(c *Call) {
		c.State, c.Failure, c.Cost = Released, failure, new(Money)
	})
}

// MarkUnknown ends a call that may have been billed. It counts at its estimate, even if its
// hold had lapsed: with no limit set, such a request is sent all the same.
func (l *Ledger) MarkUnknown(ctx context.Context, id CallID, failure Failure) error {
	return l.end(ctx, id, []State{Held, Sent, Queued, Released, Unknown}, func(c *Call) {
		c.State, c.Failure, c.Cost = Unknown, failure, c.Estimate
	})
}

func (l *Ledger) end(ctx context.Context, id CallID, from []State, outcome func(*Call)) error {
	defer l.leases.drop(id)
	return l.record(ctx, func(t *tx) error {
		c, err := findCall(t, id)
		if err != nil {
			return err
		}
		if !slices.Contains(from, c.State) {
			return fmt.Errorf("call %d is %s: %w", id, c.State, ErrEnded)
		}
		if c.State == Queued {
			if err := t.dequeue(c); err != nil {
				return err
			}
		}
		outcome(&c)
		if err := checkCost(c.Cost); err != nil {
			return err
		}
		if !c.SentAt.IsZero() {
			c.Duration = max(t.now.Sub(c.SentAt), 0)
		}
		return t.saveEnded(c)
	})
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
	return l.record(ctx, func(t *tx) error {
		_, err := t.addCall(Call{Charge: charge, State: Refused, Failure: failure, Cost: new(Money)})
		return err
	})
}
