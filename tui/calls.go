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
	total     feed[int64]
	cursor    cursor // within the window
	// jumping is set while the window on screen is not the one asked for.
	jumping bool
}

type window struct {
	rows           []usage.Call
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
			follow(&c.cursor, previous.rows, rows, func(c usage.Call) usage.CallID { return c.ID })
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

func (c *callsTab) refresh(_ today, callsChanged bool) tea.Cmd {
	if !callsChanged {
		return nil
	}
	return tea.Batch(c.recentre(), c.total.refresh(c.background, c.count()))
}

func (c *callsTab) count() query[int64] {
	selection := c.selection
	return fromLedger(c.Engine, func(ctx context.Context, l *usage.Ledger) (int64, error) { return l.CountCalls(ctx, selection) })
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
	anchor := w.rows[c.cursor.at]
	return c.window.refresh(c.background, fromLedger(c.Engine, func(ctx context.Context, l *usage.Ledger) (window, error) {
		before, err := l.Calls(ctx, reversed(selection), &anchor, reach)
		if err != nil {
			return window{}, err
		}
		// Reading on from the row before also gives the anchor as it is now, if it still belongs.
		var from *usage.Call
		if len(before) > 0 {
			from = new(before[0])
		}
		after, err := l.Calls(ctx, selection, from, reach)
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
		rows, err := l.Calls(ctx, selection, nil, reach)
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

func (c *callsTab) search(filter string) effect {
	c.selection.Filter, c.total.loaded = filter, false
	return effect{cmd: tea.Batch(c.jump(false), c.total.replace(c.background, c.count()))}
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
	selected := rows[c.cursor.at]
	return slices.Concat(
		[]action{{withHelp(c.keys.enter, "details"), func() effect { return c.openCall(selected.ID) }}},
		c.corrections(selected),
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
			return f.attempt(c.background, func(ctx context.Context) (string, error) {
				path, n, err := c.Engine.ExportCalls(ctx, selection, format)
				return "Saved " + plural(n, "call") + " to " + path, err
			})
		})
}

func (c *callsTab) view(f *frame) []string {
	room, rows := f.room.inner(), c.window.value.rows
	p := panel{title: f.listTitle("Calls"), focused: true}
	if len(rows) == 0 || c.window.err != nil {
		p.body = f.emptyList(room, c.window.progress, "No calls yet",
			"Ask your agent for a picture (`gemdeck setup` connects one), or try `gemdeck text hello` in another terminal.")
		return f.panel(p, f.room)
	}
	sorted := func(title string, by usage.Sort) string {
		switch {
		case by != c.selection.Sort:
			return title
		case c.selection.Ascending:
			return title + " ▲"
		}
		return title + " ▼"
	}
	tookLeaves := 2
	if c.selection.Sort == usage.ByDuration {
		tookLeaves = 0 // what the list is sorted by must show
	}
	g := newGrid(room.w,
		column{width: 1},
		column{title: sorted("When", usage.ByTime), width: 12, most: 15},
		column{title: "Agent", width: 11, most: 12},
		column{title: "Tool", width: 14, most: 16},
		column{title: "Model", width: 15, most: 22, optional: 1},
		column{title: "Backend", width: 10, optional: 5},
		column{title: "Status", width: 11, most: 11, optional: 3},
		column{title: "In", width: 7, right: true, optional: 4},
		column{title: "Out", width: 6, right: true, optional: 4},
		column{title: sorted("Took", usage.ByDuration), width: 7, right: true, optional: tookLeaves},
		column{title: sorted("Cost", usage.ByCost), width: 9, right: true})
	when := "Jan _2 15:04:05"
	if g[1].width < len(when) {
		when = "Jan _2 15:04"
	}
	tokens := func(n int64) string {
		if n == 0 {
			return ""
		}
		return f.muted.paint(count(n))
	}
	room.h--
	p.body = append([]string{g.header(f.theme)}, c.cursor.rows(f.theme, room, len(rows), func(i int) string {
		call, layout := rows[i], when
		if f.now.Sub(call.At).Hours() > 300*24 {
			layout = "Jan _2 2006"
		}
		model := shortModel(call.Model)
		if call.ErrorCode != "" && !g.shows("Status") {
			model = f.status(call)
		}
		return g.row(f.stateIcon(call), f.muted.paint(call.At.In(f.now.Location()).Format(layout)), nameOrDash(call.Client), nameOrDash(call.Tool),
			model, f.muted.paint(sanitize(call.Backend)), f.status(call),
			tokens(call.Tokens.In()), tokens(call.Tokens.Out()), f.took(call), f.cost(call))
	})...)
	p.note, p.footnote = f.muted.paint("estimates at paid-tier rates"), f.muted.paint(c.position())
	return f.panel(p, f.room)
}

// position numbers the cursor's row when the window touches an end. Elsewhere that would take a count.
func (c *callsTab) position() string {
	w, total := c.window.value, int(c.total.value)
	switch {
	case !c.total.loaded:
		return ""
	case w.atStart:
		return count(c.cursor.at+1) + " of " + count(total)
	case w.atEnd:
		return count(total-len(w.rows)+c.cursor.at+1) + " of " + count(total)
	}
	return plural(total, "call")
}
