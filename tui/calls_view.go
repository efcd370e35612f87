package tui

import (
	"path/filepath"

	"github.com/gemdeck/gemdeck/usage"
)

// The room for the details of the call under the cursor: below the list, or else beside it.
const detailsHeight, detailsWidth = 12, 52

func (c *callsTab) view(f *frame) []string {
	rows, room := c.window.value.rows, f.room
	p := panel{title: "Calls", focused: true}
	if scope := c.selection.Scope; scope != (usage.Scope{}) {
		p.title += " of " + f.names.scope(scope)
	}
	p.title = f.listTitle(p.title)
	if len(rows) == 0 || c.window.err != nil {
		p.body = f.emptyList(room.inner(), c.window.progress, "No calls yet",
			"Ask your agent for a picture (Settings connects one), or try `gemdeck text hello` in another terminal.")
		return f.panel(p, room)
	}
	list := func(s size) []string {
		p.body, p.footnote = c.table(f, s.inner()), f.muted.paint(c.position())
		p.note = f.muted.paint("estimates at paid-tier rates")
		if total := c.total.value; c.total.loaded && total.Cost != nil {
			p.note = f.money.paint(total.Cost.String()) + " for " + plural(total.Calls, "call")
		}
		return f.panel(p, s)
	}
	selected := rows[c.cursor.at]
	var files []string
	if selected.File != "" {
		files = []string{selected.File}
	}
	facts := func(s size) []string {
		return f.panel(panel{title: "Call " + count(int64(selected.ID)), body: f.callFacts(selected, files, s.inner().w)}, s)
	}
	switch {
	case room.w >= 120 && room.h >= 32:
		tokens := size{detailsWidth, detailsHeight}
		billed := f.tokenTable(selected.Call, tokens.inner().w)
		if billed == nil {
			billed = centre([]string{f.muted.paint("None counted")}, tokens.inner())
		}
		return append(list(size{room.w, room.h - detailsHeight}),
			joinColumns(facts(size{room.w - tokens.w, detailsHeight}), f.panel(panel{title: "Tokens", body: billed}, tokens))...)
	case room.w >= 140:
		return joinColumns(list(size{room.w - detailsWidth, room.h}), facts(size{detailsWidth, room.h}))
	}
	return list(room)
}

func (c *callsTab) table(f *frame, room size) []string {
	sorted := func(title string, by usage.Sort) string {
		switch {
		case by != c.selection.Sort:
			return title
		case c.selection.Ascending:
			return title + " ▲"
		}
		return title + " ▼"
	}
	g := newGrid(room.w,
		column{width: 1},
		column{title: sorted("When", usage.ByTime), width: 12, most: 15},
		column{title: "Agent", width: 11, most: 12},
		column{title: "Project", width: 10, most: 14, optional: 2},
		column{title: "Tool", width: 15, most: 16},
		column{title: "Model", width: 18, most: 20, optional: 1},
		column{title: "Status", width: 18, optional: 5},
		column{title: "File", width: 14, most: 24, optional: 4},
		// What the list is sorted by must show.
		column{title: sorted("Took", usage.ByDuration), width: 7, right: true, optional: pick(c.selection.Sort == usage.ByDuration, 0, 3)},
		column{title: sorted("Cost", usage.ByCost), width: 9, right: true})
	when := "Jan _2 15:04:05"
	if g[1].width < len(when) {
		when = "Jan _2 15:04"
	}
	rows := c.window.value.rows
	room.h--
	return append([]string{g.header(f.theme)}, c.cursor.rows(f, room, len(rows), func(i int) string {
		r, layout := rows[i], when
		if f.now.Sub(r.At).Hours() > 300*24 {
			layout = "Jan _2 2006"
		}
		tool, model, file := nameOrDash(r.Tool), shortModel(r.Model), ""
		switch {
		case !r.Failed() || g.shows("Status"):
		case g.shows("Model"):
			model = f.status(r.Call)
		default:
			tool = f.status(r.Call)
		}
		if r.File != "" {
			file = f.muted.paint(sanitize(filepath.Base(r.File)))
		}
		return g.row(f.stateIcon(r.Call), f.muted.paint(r.At.In(f.now.Location()).Format(layout)), nameOrDash(r.Client), f.names.project(r.Project),
			tool, model, f.status(r.Call), file, f.took(r.Call), f.rowCost(r))
	})...)
}

// position numbers the cursor's call when the window touches an end. Elsewhere that would take a count.
func (c *callsTab) position() string {
	w, total := c.window.value, c.total.value.Calls
	calls := func(rows []usage.Row) (n int64) {
		for _, r := range rows {
			n += r.Repeats
		}
		return n
	}
	switch {
	case !c.total.loaded:
		return ""
	case w.atStart:
		return count(calls(w.rows[:c.cursor.at])+1) + " of " + count(total)
	case w.atEnd:
		return count(total-calls(w.rows[c.cursor.at:])+1) + " of " + count(total)
	}
	return plural(total, "call")
}
