package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// The table in Bubbles holds every row and cannot highlight one that has coloured
// cells. The ledger has a million, so lists here draw only the rows in view.

// column describes one column of a list.
type column struct {
	title string
	// width is the least that the column takes. Spare room widens it up to most,
	// and what is then left is shared among the columns that have a most.
	width, most int
	right       bool
	// optional columns leave when room is short, the highest number first.
	optional int
}

// grid is a set of columns fitted to a width. A column that left has width 0.
type grid []column

const columnGap = 2

func newGrid(width int, columns ...column) grid {
	g := grid(slices.Clone(columns))
	for g.width() > width {
		leaving := 0
		for i, c := range g {
			if c.optional > g[leaving].optional {
				leaving = i
			}
		}
		if g[leaving].optional == 0 {
			break
		}
		g[leaving] = column{}
	}
	g.widen(width, func(c column) bool { return c.width < c.most })
	g.widen(width, func(c column) bool { return c.most > 0 })
	return g
}

// widen gives a cell at a time to each column that wants one, until the grid is width wide.
func (g grid) widen(width int, wants func(column) bool) {
	for spare := width - g.width(); spare > 0 && slices.ContainsFunc(g, wants); {
		for i := range g {
			if spare > 0 && wants(g[i]) {
				g[i].width++
				spare--
			}
		}
	}
}

func (g grid) width() int {
	total := -columnGap
	for _, c := range g {
		if c.width > 0 {
			total += c.width + columnGap
		}
	}
	return total
}

func (g grid) shows(title string) bool {
	return slices.ContainsFunc(g, func(c column) bool { return c.title == title })
}

func (g grid) row(cells ...string) string {
	var line strings.Builder
	for i, c := range g {
		if c.width == 0 {
			continue
		}
		if line.Len() > 0 {
			line.WriteString(spaces(columnGap))
		}
		if c.right {
			line.WriteString(fitRight(cells[i], c.width))
		} else {
			line.WriteString(fit(cells[i], c.width))
		}
	}
	return line.String()
}

func (g grid) header(t *theme) string {
	titles := make([]string, len(g))
	for i, c := range g {
		titles[i] = c.title
	}
	return t.muted.paint(g.row(titles...))
}

// cursor is a place in a list, and the part of the list in view.
type cursor struct {
	at, top int
	// page is the number of rows that the last frame had room for.
	page int
	// idle hides the cursor of a list without the focus, and onClick gives it the focus.
	idle    bool
	onClick func()
}

// move follows a movement key through a list of n rows, and reports whether it was one.
func (c *cursor) move(msg tea.KeyPressMsg, keys *keyMap, n int) bool {
	switch {
	case key.Matches(msg, keys.up):
		c.at--
	case key.Matches(msg, keys.down):
		c.at++
	case key.Matches(msg, keys.pageUp):
		c.at, c.top = c.at-c.page, c.top-c.page
	case key.Matches(msg, keys.pageDown):
		c.at, c.top = c.at+c.page, c.top+c.page
	case key.Matches(msg, keys.first):
		c.at = 0
	case key.Matches(msg, keys.last):
		c.at = n - 1
	case msg.Code == tea.KeySelect: // a click has moved it already
	default:
		return false
	}
	c.show(n, c.page)
	return true
}

// show keeps the cursor within n rows, and in a view of page rows.
func (c *cursor) show(n, page int) {
	c.page = max(1, page)
	c.at = max(0, min(c.at, n-1))
	c.top = max(0, c.at-c.page+1, min(c.top, c.at, n-c.page))
}

// rows draws the part of a list of n rows that is in view.
func (c *cursor) rows(f *frame, room size, n int, row func(i int) string) []string {
	c.show(n, room.h)
	var lines []string
	for i := c.top; i < min(n, c.top+c.page); i++ {
		line := row(i)
		if i == c.at && !c.idle {
			line = f.highlight(fit(line, room.w))
		} else if f.marking {
			line = fit(line, room.w)
		}
		lines = append(lines, f.clickable(line, c.clicked(f, i)))
	}
	return lines
}

// clicked is what a click on row i does.
func (c *cursor) clicked(f *frame, i int) func() effect {
	return func() effect {
		wasSelected := c.at == i && !c.idle
		if c.at = i; c.onClick != nil {
			c.onClick()
		}
		return f.clickRow(wasSelected)
	}
}

func (c *cursor) position(t *theme, n int) string {
	if n == 0 {
		return ""
	}
	return t.muted.paint(count(c.at+1) + " of " + count(n))
}

// highlight puts a line on the selected ground, which each reset within it would end.
func (t *theme) highlight(line string) string {
	return t.selected.paint(strings.ReplaceAll(line, ansi.ResetStyle, ansi.ResetStyle+string(t.selected)))
}

// follow keeps the cursor on its row when a list is read again. At the top it
// stays there, to show what is new.
func follow[Row any, ID comparable](c *cursor, before, after []Row, id func(Row) ID) {
	if c.at == 0 {
		before = nil
	}
	followAlways(c, before, after, id)
}

// followAlways is follow for a list whose keys must never land on another row than the one selected.
func followAlways[Row any, ID comparable](c *cursor, before, after []Row, id func(Row) ID) {
	if c.at < len(before) {
		want := id(before[c.at])
		if i := slices.IndexFunc(after, func(row Row) bool { return id(row) == want }); i >= 0 {
			c.at, c.top = i, c.top+i-c.at
		}
	}
	c.show(len(after), c.page)
}
