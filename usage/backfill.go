package usage

import (
	"context"
	"fmt"
)

// Backfill records calls that ended in the past, each at its own time and unchecked by any limit. It
// gives the demo its history, and is quickest with the oldest first. The calls get new ids.
func (l *Ledger) Backfill(ctx context.Context, calls []Call) error {
	return l.write(ctx, func(t *tx) (err error) {
		for _, c := range calls {
			if c.State.Open() {
				return fmt.Errorf("a call that is %s has not ended", c.State)
			}
			if c.ID, err = t.addCall(c); err != nil {
				return err
			}
			if err := t.saveEnded(c); err != nil {
				return err
			}
			if err := t.exec(`UPDATE calls SET sent_at = held_at WHERE id = ? AND duration_ms > 0`, c.ID); err != nil {
				return err
			}
		}
		return nil
	})
}
