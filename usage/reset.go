package usage

import (
	"context"
	"time"
)

// resetBatch keeps each transaction of a reset short, so that other processes can go on spending.
const resetBatch = 2000

// Reset forgets the calls made before the current day or month, and returns how many. The rest stay,
// or a reset would refill a limit. So do calls still under way, and the record of outputs and what
// they replaced.
func (l *Ledger) Reset(ctx context.Context, keep Period, zone *time.Location) (forgotten int64, err error) {
	before := keep.around(l.now(), zone).start
	for {
		var n int64
		began := time.Now()
		err := l.write(ctx, func(t *tx) error {
			result, err := t.result(`
				DELETE FROM calls WHERE id IN (
					SELECT id FROM calls
					WHERE held_at < ? AND id NOT IN (SELECT call_id FROM holds)
						AND group_id NOT IN (SELECT id FROM jobs WHERE ended_at IS NULL)
					LIMIT ?
				)`, before.UnixMilli(), resetBatch)
			if err != nil {
				return err
			}
			if n, err = result.RowsAffected(); err != nil || n == resetBatch {
				return err
			}
			if err := t.forgetTotals(before); err != nil {
				return err
			}
			return t.forgetUnusedNames()
		})
		if err != nil {
			return forgotten, err
		}
		if forgotten += n; n < resetBatch {
			return forgotten, nil
		}
		// Other processes poll for the lock, and would never find it free.
		time.Sleep(time.Since(began) / 4)
	}
}

func (t *tx) forgetUnusedNames() error {
	if err := t.exec(`DELETE FROM kinds WHERE NOT EXISTS (SELECT 1 FROM calls WHERE kind = kinds.id)`); err != nil {
		return err
	}
	return t.exec(`
		DELETE FROM scopes WHERE id NOT IN (SELECT agent FROM kinds)
			AND NOT EXISTS (SELECT 1 FROM calls WHERE project != 0 AND project = scopes.id)`)
}
