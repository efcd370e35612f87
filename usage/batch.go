package usage

import (
	"context"
	"slices"
)

// A Batch is calls that were held together, and so have consecutive ids.
type Batch struct{ First, Last CallID }

// Len is the number of calls.
func (b Batch) Len() int { return int(b.Last-b.First) + 1 }

// Queue records that held calls are about to leave as a batch. From then on their money stays
// held with no process alive, until each is ended. It fails with [ErrHoldLost] if any hold has lapsed.
func (l *Ledger) Queue(ctx context.Context, b Batch) error {
	err := l.write(ctx, func(t *tx) error {
		result, err := t.result(`DELETE FROM holds WHERE call_id BETWEEN ? AND ?`, b.First, b.Last)
		if err != nil {
			return err
		}
		if n, _ := result.RowsAffected(); n != int64(b.Len()) {
			return ErrHoldLost
		}
		if err := t.exec(`UPDATE calls SET sent_at = ? WHERE id BETWEEN ? AND ?`, t.now.UnixMilli(), b.First, b.Last); err != nil {
			return err
		}
		return t.exec(`INSERT INTO batches SELECT ?1, ?2, count(*), sum(cost) FROM calls WHERE id BETWEEN ?1 AND ?2`, b.First, b.Last)
	})
	if err == nil {
		for id := b.First; id <= b.Last; id++ {
			l.leases.drop(id)
		}
	}
	return err
}

// dequeue takes a queued call, which is about to end, out of its batch.
func (t *tx) dequeue(c Call) error {
	err := t.exec(`UPDATE batches SET queued = queued - 1, held = held - ? WHERE ? BETWEEN first_call AND last_call`, c.counted(), c.ID)
	if err != nil {
		return err
	}
	return t.exec(`DELETE FROM batches WHERE queued = 0`)
}

// BatchCalls returns the calls of a batch, in order.
func (l *Ledger) BatchCalls(ctx context.Context, b Batch) ([]Call, error) {
	return read(ctx, l, func(s snapshot) ([]Call, error) {
		return all(s, (*Call).fields, selectCalls+` WHERE c.id BETWEEN ? AND ? ORDER BY c.id`, b.First, b.Last)
	})
}

// EndBatch ends those of a batch's calls that are still open: as Unknown if they may have been billed, else as Released.
func (l *Ledger) EndBatch(ctx context.Context, b Batch, maybeBilled bool, failure Failure) error {
	calls, err := l.BatchCalls(context.WithoutCancel(ctx), b)
	if err != nil {
		return err
	}
	calls = slices.DeleteFunc(calls, func(c Call) bool { return !c.State.Open() })
	for some := range slices.Chunk(calls, maxBatch) { // short transactions let other processes go on spending
		err := l.record(ctx, func(t *tx) error {
			for _, c := range some {
				if err := t.endOpen(c.ID, maybeBilled, failure); err != nil {
					return err
				}
			}
			return nil
		})
		for _, c := range some {
			l.leases.drop(c.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) endOpen(id CallID, maybeBilled bool, failure Failure) error {
	c, err := findCall(t, id)
	if err != nil || !c.State.Open() {
		return err
	}
	if c.State == Queued {
		if err := t.dequeue(c); err != nil {
			return err
		}
	}
	if c.State, c.Failure = Unknown, failure; !maybeBilled {
		c.State, c.Cost = Released, new(Money)
	}
	return t.saveEnded(c)
}

// saved totals what half-price tiers took off the calls in p.
func (t *tally) saved(p span) (Money, error) {
	only := ""
	if t.projects != "" {
		only = ` AND project IN ` + t.projects
	}
	return one(t, column[Money], `
		SELECT coalesce(sum(saved), 0) FROM calls INDEXED BY calls_that_saved CROSS JOIN kinds k ON k.id = kind
		WHERE saved != 0 AND held_at >= ? AND held_at < ? AND `+t.ofKinds+only, p.start.UnixMilli(), p.end.UnixMilli())
}
