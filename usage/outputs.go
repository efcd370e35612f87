package usage

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"
)

// Output is a file that a tool saved.
type Output struct {
	ID                 int64
	Call               CallID // 0 for a local tool
	Group, Tool, Model string
	Path, Format       string
	Replaced           string // where the file that was at Path is kept, if there was one
	Width, Height      int
	Bytes              int64
	At                 time.Time

	// Cost is that of the whole call, and is only read. It is nil for a local tool, an unpriced
	// model, or a call that a reset has forgotten.
	Cost *Money
	// Unpriced is set for the second of those alone.
	Unpriced bool
}

// Amount is the cost for people: "$0.04", "free", "unpriced", or "" once a reset has forgotten it.
func (o Output) Amount() string {
	switch {
	case o.Cost != nil:
		return o.Cost.String()
	case o.Call == 0 && o.Model == "":
		return "free"
	case o.Unpriced:
		return "unpriced"
	}
	return ""
}

const selectOutputs = `
	SELECT o.id, o.call_id, o.group_id, o.tool, o.model, o.path, o.format, o.replaced,
		o.width, o.height, o.bytes, o.saved_at, iif(k.unpriced, NULL, c.cost), coalesce(k.unpriced, 0)
	FROM outputs o LEFT JOIN calls c ON c.id = o.call_id LEFT JOIN kinds k ON k.id = c.kind`

func (o *Output) fields() []any {
	return []any{
		&o.ID, &o.Call, &o.Group, &o.Tool, &o.Model, &o.Path, &o.Format, &o.Replaced,
		&o.Width, &o.Height, &o.Bytes, instant{&o.At}, &o.Cost, &o.Unpriced,
	}
}

// AddOutputs records saved files. It chooses their ids, and a zero At means now.
func (l *Ledger) AddOutputs(ctx context.Context, outputs []Output) error {
	return l.record(ctx, func(t *tx) error {
		for _, o := range outputs {
			err := t.exec(`
				INSERT INTO outputs (call_id, group_id, tool, model, path, format, replaced, width, height, bytes, saved_at)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				o.Call, o.Group, o.Tool, o.Model, o.Path, o.Format, o.Replaced, o.Width, o.Height, o.Bytes, cmp.Or(o.At, t.now).UnixMilli())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Outputs returns up to limit outputs, newest first, that are older than the one with the id
// before. With 0 it starts from the newest.
func (l *Ledger) Outputs(ctx context.Context, before int64, limit int) ([]Output, error) {
	return read(ctx, l, func(s snapshot) ([]Output, error) {
		return all(s, (*Output).fields, selectOutputs+` WHERE o.id < ? ORDER BY o.id DESC LIMIT ?`, cmp.Or(before, math.MaxInt64), limit)
	})
}

// FindOutputs returns a page of outputs, newest first, and how many there are in all. Each word of
// filter must be part of an output's path, tool, model or format. The case of A to Z does not matter.
func (l *Ledger) FindOutputs(ctx context.Context, filter string, offset, limit int) (page []Output, total int, err error) {
	from, args := ` FROM outputs WHERE true`, []any{}
	for word := range strings.FieldsSeq(filter) {
		from += ` AND instr(lower(concat_ws(' ', path, tool, model, format)), lower(?))`
		args = append(args, word)
	}
	page, err = read(ctx, l, func(s snapshot) ([]Output, error) {
		if total, err = one(s, column[int], `SELECT count(*)`+from, args...); err != nil {
			return nil, err
		}
		return all(s, (*Output).fields, selectOutputs+` WHERE o.id IN (SELECT id`+from+` ORDER BY id DESC LIMIT ? OFFSET ?) ORDER BY o.id DESC`,
			append(args, limit, offset)...)
	})
	return page, total, err
}

// Output returns one output, or [ErrNotFound].
func (l *Ledger) Output(ctx context.Context, id int64) (Output, error) {
	return read(ctx, l, func(s snapshot) (Output, error) {
		return one(s, (*Output).fields, selectOutputs+` WHERE o.id = ?`, id)
	})
}
