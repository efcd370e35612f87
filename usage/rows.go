package usage

import (
	"context"
	"fmt"
)

// A Row is a call as a person's list shows it. Refusals that are alike, in one hour of the clock, are one row: the latest's.
type Row struct {
	Call
	// Repeats is how many calls the row stands for.
	Repeats int64
	// File is the path of the call's first output, or empty.
	File string
}

// refusalsLike selects the calls that fold with c, within some dates.
func refusalsLike(dates string) string {
	return fmt.Sprintf(`FROM calls alike INDEXED BY calls_by_kind
		WHERE alike.kind = c.kind AND alike.project = c.project AND alike.held_at < (c.held_at / %d + 1) * %[1]d AND (%s) IS TRUE`, hourMillis, dates)
}

const hourMillis = 4 * quarterMillis

// standsAlone is the condition that c is not folded into a later call.
func standsAlone(dates string) string {
	return `(c.kind NOT IN (SELECT id FROM kinds WHERE state = 'refused') OR NOT EXISTS (SELECT 1 ` + refusalsLike(dates) +
		` AND alike.held_at >= c.held_at AND (alike.held_at > c.held_at OR alike.id > c.id)))`
}

// Rows is [Ledger.Calls] for a person's list.
func (l *Ledger) Rows(ctx context.Context, v View, after *Call, limit int) ([]Row, error) {
	return read(ctx, l, func(s snapshot) ([]Row, error) {
		f, err := v.filter(s)
		if err != nil {
			return nil, err
		}
		calls, err := v.page(s, f, standsAlone(f.dates), after, limit)
		if err != nil {
			return nil, err
		}
		return rowsOf(s, calls, f.dates)
	})
}

// RecentRows is [Ledger.Recent] for a person's list.
func (l *Ledger) RecentRows(ctx context.Context, limit int) ([]Row, error) {
	return read(ctx, l, func(s snapshot) ([]Row, error) {
		calls, err := recent(s, standsAlone("true"), limit)
		if err != nil {
			return nil, err
		}
		return rowsOf(s, calls, "true")
	})
}

func rowsOf(s snapshot, calls []Call, dates string) ([]Row, error) {
	ids, byID := make([]int64, len(calls)), make(map[CallID]int, len(calls))
	for i, c := range calls {
		ids[i], byID[c.ID] = int64(c.ID), i
	}
	found, err := all(s, func(r *Row) []any { return []any{&r.ID, &r.Repeats, &r.File} }, fmt.Sprintf(`
		SELECT c.id,
			iif(k.state = 'refused', (SELECT count(*) %s AND alike.held_at >= c.held_at / %d * %[2]d), 1),
			coalesce((SELECT path FROM outputs WHERE call_id = c.id ORDER BY id LIMIT 1), '')
		FROM calls c CROSS JOIN kinds k ON k.id = c.kind WHERE c.id IN %s`, refusalsLike(dates), hourMillis, sqlList(ids)))
	rows := make([]Row, len(found))
	for _, row := range found {
		i := byID[row.ID]
		rows[i] = Row{calls[i], row.Repeats, row.File}
	}
	return rows, err
}
