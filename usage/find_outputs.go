package usage

import (
	"context"
	"strings"
)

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
