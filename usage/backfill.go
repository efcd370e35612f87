package usage

import (
	"context"
	"fmt"
)

// Backfill records calls that ended in the past, each at its own time and outside any budget. It
// gives the demo its history. The calls get new ids.
func (l *Ledger) Backfill(ctx context.Context, calls []Call) error {
	return l.write(ctx, func(t *tx) error {
		for _, c := range calls {
			if c.State.Open() {
				return fmt.Errorf("a call that is %s has not ended", c.State)
			}
			kind, err := t.kindOf(c)
			if err != nil {
				return err
			}
			err = t.exec(`
				INSERT INTO calls (kind, group_id, held_at, sent_at, duration_ms, estimate, cost, tokens_in, tokens_out, tokens, rates)
				VALUES (?1, ?2, ?3, iif(?4 > 0, ?3, NULL), ?4, ?5, coalesce(?6, 0), ?7, ?8, ?9, ?10)`,
				kind, c.Group, c.At.UnixMilli(), c.Duration.Milliseconds(), c.Estimate, c.Cost,
				c.Tokens.In(), c.Tokens.Out(), document{c.Tokens}, document{c.Rates})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
