package usage

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
	// Filter is words, each of which must be part of a call's tool, model, backend, client, state
	// or error code, or of "unpriced". Letter case does not matter.
	Filter    string
	Sort      Sort
	Ascending bool
}

// Calls returns the first limit calls of v that come after the given one, or from the start if it
// is nil. A page takes the same time at any depth. To page backwards, flip v.Ascending.
func (l *Ledger) Calls(ctx context.Context, v View, after *Call, limit int) ([]Call, error) {
	return read(ctx, l, func(s snapshot) ([]Call, error) {
		filter, matches, err := v.kinds(s, fewCalls)
		if err != nil || matches == 0 {
			return nil, err
		}
		index := "calls_by_" + v.Sort.String()
		if matches < fewCalls {
			index = "calls_by_kind"
		}
		direction, beyond := "DESC", "<"
		if v.Ascending {
			direction, beyond = "ASC", ">"
		}
		key := v.Sort.column()
		order := fmt.Sprintf(` ORDER BY c.%s %s, c.id %[2]s`, key, direction)
		ids := func(where string) string {
			return fmt.Sprintf(`SELECT id FROM (SELECT id FROM calls c INDEXED BY %s WHERE %s AND %s %s LIMIT ?1)`, index, filter, where, order)
		}
		page, args := ids("true"), []any{limit}
		if after != nil {
			// Two ranges, because SQLite would reach (key, id) by walking every call that ties on key.
			page = ids(key+" = ?2 AND id "+beyond+" ?3") + " UNION ALL " + ids(key+beyond+"?2")
			args = append(args, v.Sort.key(after), after.ID)
		}
		return all(s, (*Call).fields, selectCalls+` WHERE c.id IN (`+page+`)`+order+` LIMIT ?1`, args...)
	})
}

// fewCalls is how many matches are quicker to sort than to look for along the sorted index.
const fewCalls = 5000

// CountCalls returns how many calls are in v.
func (l *Ledger) CountCalls(ctx context.Context, v View) (int64, error) {
	return read(ctx, l, func(s snapshot) (int64, error) {
		_, matches, err := v.kinds(s, -1)
		return matches, err
	})
}

// kinds turns v's filter into a condition on calls, and counts its matches up to atMost (-1: all).
func (v View) kinds(s snapshot, atMost int) (condition string, matches int64, err error) {
	words := strings.Fields(strings.ToLower(v.Filter))
	if len(words) == 0 {
		if atMost >= 0 {
			return "true", int64(atMost), nil
		}
		matches, err = one(s, column[int64], `SELECT count(*) FROM calls`)
		return "true", matches, err
	}
	type described struct{ id, text string }
	kinds, err := all(s, func(d *described) []any { return []any{&d.id, &d.text} }, `
		SELECT id, concat_ws(' ', tool, model, backend, client, error_code, iif(state = 'held', 'held sent queued', state), iif(unpriced, 'unpriced', ''))
		FROM kinds`)
	if err != nil {
		return "", 0, err
	}
	var ids []string
	for _, k := range kinds {
		text := strings.ToLower(k.text)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			ids = append(ids, k.id)
		}
	}
	condition = "kind IN (" + strings.Join(ids, ",") + ")"
	matches, err = one(s, column[int64], `SELECT count(*) FROM (SELECT 1 FROM calls WHERE `+condition+` LIMIT ?)`, atMost)
	return condition, matches, err
}

// Recent returns up to limit calls: the open ones, then those that have ended, each newest first.
func (l *Ledger) Recent(ctx context.Context, limit int) ([]Call, error) {
	return read(ctx, l, func(s snapshot) ([]Call, error) {
		const newest = ` ORDER BY c.held_at DESC, c.id DESC LIMIT ?`
		open, err := all(s, (*Call).fields, selectOpenCalls+newest, limit)
		if err != nil {
			return nil, err
		}
		ended, err := all(s, (*Call).fields, selectCalls+` WHERE h.call_id IS NULL`+newest, limit-len(open))
		return append(open, ended...), err
	})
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
