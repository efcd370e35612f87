package tui

import (
	"context"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

// reach is how many rows are kept on each side of the cursor. More are read when half are left.
const reach = 160

// callsTab is the whole ledger, of which only a window around the cursor is in memory.
type callsTab struct {
	*services
	selection usage.View
	window    feed[window]
	total     feed[usage.Count]
	cursor    cursor // within the window
	// jumping is set while the window on screen is not the one asked for.
	jumping bool
}

type window struct {
	rows           []usage.Row
	atStart, atEnd bool
	// fromEnd is set when the window was asked for as the last.
	fromEnd bool
}

func newCalls(s *services) *callsTab {
	c := &callsTab{services: s}
	c.window.onValue = func(previous window) effect {
		rows := c.window.value.rows
		switch {
		case !c.jumping:
			follow(&c.cursor, previous.rows, rows, func(r usage.Row) usage.CallID { return r.ID })
		case c.window.value.fromEnd:
			c.cursor.at = len(rows)
		default:
			c.cursor.at = 0
		}
		c.jumping = false
		c.cursor.show(len(rows), c.cursor.page)
		return effect{}
	}
	return c
}

func (c *callsTab) refresh(now today, callsChanged bool) tea.Cmd {
	c.selection.Zone = now.settings.Zone
	if !callsChanged {
		return nil
	}
	return tea.Batch(c.recentre(), c.total.refresh(c.background, c.count()))
}

func (c *callsTab) count() query[usage.Count] {
	selection := c.selection
	return fromLedger(c.Engine, func(ctx context.Context, l *usage.Ledger) (usage.Count, error) { return l.CountCalls(ctx, selection) })
}

// recentre reads the window around the cursor again.
func (c *callsTab) recentre() tea.Cmd {
	switch {
	case c.jumping && c.window.cancel == nil: // the jump failed
		return c.jump(false)
	case c.jumping:
		return nil
	}
	w, selection := c.window.value, c.selection
	if len(w.rows) == 0 || w.atStart && c.cursor.at == 0 {
		return c.window.refresh(c.background, c.queryEdge(false))
	}
	anchor := w.rows[c.cursor.at].Call
	return c.window.refresh(c.background, fromLedger(c.Engine, func(ctx context.Context, l *usage.Ledger) (window, error) {
		before, err := l.Rows(ctx, reversed(selection), &anchor, reach)
		if err != nil {
			return window{}, err
		}
		// Reading on from the row before also gives the anchor as it is now, if it still belongs.
		var from *usage.Call
		if len(before) > 0 {
			from = new(before[0].Call)
		}
		after, err := l.Rows(ctx, selection, from, reach)
		slices.Reverse(before)
		return window{rows: append(before, after...), atStart: len(before) < reach, atEnd: len(after) < reach}, err
	}))
}

// queryEdge is the query for the first window, or the last.
func (c *callsTab) queryEdge(last bool) query[window] {
	selection := c.selection
	if last {
		selection = reversed(selection)
	}
	return fromLedger(c.Engine, func(ctx context.Context, l *usage.Ledger) (window, error) {
		rows, err := l.Rows(ctx, selection, nil, reach)
		if last {
			slices.Reverse(rows)
		}
		whole := len(rows) < reach
		return window{rows: rows, atStart: whole || !last, atEnd: whole || last, fromEnd: last}, err
	})
}

func reversed(v usage.View) usage.View {
	v.Ascending = !v.Ascending
	return v
}

func (c *callsTab) jump(last bool) tea.Cmd {
	c.jumping = true
	return c.window.replace(c.background, c.queryEdge(last))
}

// search keeps a project or an agent that led here, until the filter is cleared.
func (c *callsTab) search(filter string) effect {
	return effect{cmd: c.showOnly(pick(filter == "", usage.Scope{}, c.selection.Scope), filter)}
}

func (c *callsTab) showOnly(scope usage.Scope, filter string) tea.Cmd {
	c.selection.Scope, c.selection.Filter, c.total.loaded = scope, filter, false
	return tea.Batch(c.jump(false), c.total.replace(c.background, c.count()))
}

func (c *callsTab) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	w := c.window.value
	switch {
	case key.Matches(msg, c.keys.first) && (!w.atStart || c.jumping):
		return c.jump(false), true
	case key.Matches(msg, c.keys.last) && (!w.atEnd || c.jumping):
		return c.jump(true), true
	case !c.cursor.move(msg, c.keys, len(w.rows)):
		return nil, false
	case !w.atStart && c.cursor.at < reach/2, !w.atEnd && len(w.rows)-c.cursor.at < reach/2:
		return c.recentre(), true
	}
	return nil, true
}

func (c *callsTab) actions(today) []action {
	rows := c.window.value.rows
	if len(rows) == 0 {
		return nil
	}
	return slices.Concat(c.callActions(rows[c.cursor.at]),
		[]action{
			on("s", "sort", func() effect {
				c.selection.Sort, c.selection.Ascending = (c.selection.Sort+1)%(usage.ByDuration+1), false
				return effect{cmd: c.jump(false)}
			}),
			on("r", "reverse", func() effect {
				c.selection = reversed(c.selection)
				return effect{cmd: c.jump(false)}
			}),
			on("e", "export", func() effect { return effect{open: c.export()} }),
		})
}

func (c *callsTab) export() dialog {
	selection := c.selection
	formats := []huh.Option[engine.ExportFormat]{huh.NewOption("CSV", engine.CSV), huh.NewOption("JSON", engine.JSON)}
	return choose("Export", "Save every call in this view, in this order, to the output folder.", formats,
		func(f *form, format engine.ExportFormat) effect {
			return f.attempt(c.background, c.exportCalls(selection, format))
		})
}

func (s *services) exportCalls(view usage.View, format engine.ExportFormat) work {
	return func(ctx context.Context) (string, error) {
		path, n, err := s.Engine.ExportCalls(ctx, view, format)
		return "Saved " + plural(n, "call") + " to " + path, err
	}
}
