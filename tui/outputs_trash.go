package tui

import (
	"context"
	"errors"
	"slices"
)

// trash takes away the marked outputs or, where none is marked or marks are not in view, the selected one.
func (o *outputsTab) trash(selected outputRow) effect {
	rows := []outputRow{selected}
	if len(o.marked) > 0 && o.compared == nil && o.versions == nil && !o.zoomed {
		rows, o.marked = o.marked, nil
	}
	o.marked = slices.DeleteFunc(o.marked, selected.is)
	if c := o.compared; c != nil {
		if c.rows = slices.DeleteFunc(c.rows, selected.is); len(c.rows) == 0 {
			o.compared = nil
		}
		c.cursor.show(len(c.rows), c.cursor.page)
	}
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	o.trashed = append(o.trashed, ids)
	return o.inOrder(func(ctx context.Context) (_ string, err error) {
		for _, id := range ids {
			err = errors.Join(err, o.Engine.History().Trash(ctx, id))
		}
		return "Trashed " + pick(len(rows) == 1, rows[0].name(), plural(len(rows), "file")) + "; u undoes it", err
	})
}

func (o *outputsTab) undoTrash() effect {
	last := len(o.trashed) - 1
	ids := o.trashed[last]
	o.trashed = o.trashed[:last]
	return o.untrash(ids)
}

func (o *outputsTab) untrash(ids []int64) effect {
	return o.inOrder(func(ctx context.Context) (what string, err error) {
		for _, id := range ids {
			path, failure := o.Engine.History().Untrash(ctx, id)
			what, err = path, errors.Join(err, failure)
		}
		return "Put back " + pick(len(ids) == 1, what, plural(len(ids), "file")), err
	})
}

// inOrder is do for work that must follow the last of its kind, as an undo must.
func (o *outputsTab) inOrder(w work) effect {
	before, done := o.lastTrashing, make(chan struct{})
	o.lastTrashing = done
	return o.do(func(ctx context.Context) (string, error) {
		defer close(done)
		if before != nil {
			<-before
		}
		return w(ctx)
	})
}
