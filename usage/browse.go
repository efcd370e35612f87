package usage

import (
	"context"
	"fmt"
	"time"
)

// Sort is an order for calls.
type Sort int

// The orders, each with the largest first.
const (
	ByTime Sort = iota
	ByCost
	ByDuration
)

func (s Sort) String() string { return [...]string{"time", "cost", "duration"}[s] }

func (s Sort) column() string { return [...]string{"held_at", "cost", "duration_ms"}[s] }

func (s Sort) key(c *Call) int64 {
	switch s {
	case ByTime:
		return c.At.UnixMilli()
	case ByDuration:
		return c.Duration.Milliseconds()
	}
	return int64(c.counted())
}

// View is a selection of calls, in an order. The zero View is all of them, newest first.
type View struct {
	// Filter is words, each of which must be part of a call's tool, model, backend, client, project,
	// state or failure, or of "failed" or "unpriced". Letter case does not matter. Words that
	// [ParseDates] reads select those days in Zone.
	Filter string
	Zone   *time.Location
	// Scope leaves out the calls of other projects or agents.
	Scope     Scope
	Sort      Sort
	Ascending bool
}

// Calls returns the first limit calls of v that come after the given one, or from the start if it
// is nil. A page takes the same time at any depth. To page backwards, flip v.Ascending.
func (l *Ledger) Calls(ctx context.Context, v View, after *Call, limit int) ([]Call, error) {
	return read(ctx, l, func(s snapshot) ([]Call, error) {
		f, err := v.filter(s)
		if err != nil {
			return nil, err
		}
		return v.page(s, f, "true", after, limit)
	})
}

// page returns calls that pass f and a further condition on calls c, which no index can serve.
func (v View) page(s snapshot, f filter, further string, after *Call, limit int) ([]Call, error) {
	from := `INDEXED BY calls_by_` + v.Sort.String() + ` WHERE ` + f.where()
	if len(f.conditions) > 0 {
		matches, err := one(s, column[int], `SELECT count(*) FROM (SELECT 1 FROM calls WHERE `+f.where()+` LIMIT ?)`, fewCalls)
		if err != nil || matches == 0 {
			return nil, err
		}
		if matches < fewCalls {
			from = `NOT INDEXED WHERE id IN (SELECT id FROM calls WHERE ` + f.where() + `)`
		}
	}
	direction, beyond := "DESC", "<"
	if v.Ascending {
		direction, beyond = "ASC", ">"
	}
	key := v.Sort.column()
	order := fmt.Sprintf(` ORDER BY c.%s %s, c.id %[2]s`, key, direction)
	ids := func(where string) string {
		return fmt.Sprintf(`SELECT id FROM (SELECT id FROM calls c %s AND %s AND %s %s LIMIT ?1)`, from, where, further, order)
	}
	page, args := ids("true"), []any{limit}
	if after != nil {
		// Two ranges, because SQLite would reach (key, id) by walking every call that ties on key.
		page = ids(key+" = ?2 AND id "+beyond+" ?3") + " UNION ALL " + ids(key+beyond+"?2")
		args = append(args, v.Sort.key(after), after.ID)
	}
	return all(s, (*Call).fields, selectCalls+` WHERE c.id IN (`+page+`)`+order+` LIMIT ?1`, args...)
}

// fewCalls is how many matches are quicker to sort than to look for along the sorted index.
const fewCalls = 5000

// A Count is the size of a [View].
type Count struct {
	Calls int64
	// Cost is that of the calls that have ended. It is nil for the whole ledger, which is too long to add up at every change.
	Cost *Money
}

// CountCalls returns how many calls are in v, and what they cost.
func (l *Ledger) CountCalls(ctx context.Context, v View) (Count, error) {
	return read(ctx, l, func(s snapshot) (Count, error) {
		f, err := v.filter(s)
		if err != nil {
			return Count{}, err
		}
		text := `SELECT count(*), NULL FROM calls`
		if len(f.conditions) > 0 {
			text = `SELECT count(*), coalesce(sum(iif(kind IN (SELECT id FROM kinds WHERE state = 'held'), 0, cost)), 0) FROM calls WHERE ` + f.where()
		}
		return one(s, func(c *Count) []any { return []any{&c.Calls, &c.Cost} }, text)
	})
}

// Recent returns up to limit calls: the open ones, then those that have ended, each newest first.
func (l *Ledger) Recent(ctx context.Context, limit int) ([]Call, error) {
	return read(ctx, l, func(s snapshot) ([]Call, error) { return recent(s, "true", limit) })
}

func recent(s snapshot, condition string, limit int) ([]Call, error) {
	const newest = ` ORDER BY c.held_at DESC, c.id DESC LIMIT ?`
	open, err := all(s, (*Call).fields, selectOpenCalls+newest, limit)
	if err != nil {
		return nil, err
	}
	ended, err := all(s, (*Call).fields, selectCalls+` WHERE h.call_id IS NULL AND `+condition+newest, limit-len(open))
	return append(open, ended...), err
}

// CallDetail is a call with the files it produced.
type CallDetail struct {
	Call
	Outputs []Output
}

// Call returns one call, or [ErrNotFound].
func (l *Ledger) Call(ctx context.Context, id CallID) (CallDetail, error) {
	return read(ctx, l, func(s snapshot) (d CallDetail, err error) {
		if d.Call, err = findCall(s, id); err != nil {
			return d, err
		}
		d.Outputs, err = all(s, (*Output).fields, selectOutputs+` WHERE o.call_id = ? ORDER BY o.id`, id)
		return d, err
	})
}
