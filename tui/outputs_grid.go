package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/gemdeck/gemdeck/tui/preview"
)

const (
	minTileWidth, maxTileWidth = 22, 32
	// A tile has its call's heading above the picture, and its name below.
	minTileHeight, maxTileHeight, tileCaptions = 10, 16, 2
	tileGap                                    = 2
	// gridFacts is the number of lines about the selected tile.
	gridFacts = 2
)

func (o *outputsTab) moveInGrid(msg tea.KeyPressMsg) bool {
	total := o.window.value.total
	switch {
	case key.Matches(msg, o.keys.up):
		if o.cursor.at >= o.columns {
			o.cursor.at -= o.columns
		}
	case key.Matches(msg, o.keys.down):
		o.cursor.at = max(0, min(o.cursor.at+o.columns, total-1))
	default:
		return o.cursor.move(o.sideways(msg), o.keys, total)
	}
	return true
}

func (o *outputsTab) viewGrid(f *frame, room size) []string {
	s := o.window.value
	room.h -= gridFacts
	o.columns = min(max(1, (room.w+tileGap)/(minTileWidth+tileGap)), preview.MaxPerFrame/8)
	rows := min(max(1, room.h/minTileHeight), preview.MaxPerFrame/o.columns)
	tile := size{min((room.w+tileGap)/o.columns-tileGap, maxTileWidth), min(room.h/rows, maxTileHeight)}

	// The view scrolls by whole rows.
	byRow := cursor{at: o.cursor.at / o.columns, top: (o.cursor.top + o.columns - 1) / o.columns}
	byRow.show((s.total+o.columns-1)/o.columns, rows)
	o.cursor.top, o.cursor.page = byRow.top*o.columns, rows*o.columns

	var lines []string
	for first := o.cursor.top; first < min(s.total, o.cursor.top+o.cursor.page); first += o.columns {
		end := min(first+o.columns, s.total)
		tiles := make([][]string, 0, o.columns)
		for i := first; i < end; i++ {
			tiles = append(tiles, o.viewTile(f, i, tile))
		}
		lines = append(append(lines, o.gridHeadings(f, first, end, tile.w)), joinColumns(tiles...)...)
	}
	lines = exactly(lines, room.h)
	row, ok := s.at(o.cursor.at)
	if !ok {
		return lines
	}
	return append(append(lines, exactly(o.promptLines(f, row, room.w, 1), 1)...), justify(
		f.muted.paint(joinWithDots(f.shortTime(row.At), row.dimensions(), shortModel(row.Model), row.projectName(), sanitize(filepath.Dir(row.place())))),
		f.money.paint(row.Amount()), room.w))
}

// gridHeadings rules one line over each call's tiles in a row, with its prompt.
func (o *outputsTab) gridHeadings(f *frame, first, end, tileWidth int) string {
	var line strings.Builder
	var tiles int
	for i := first; i < end; i += tiles {
		row, ok := o.window.value.at(i)
		if tiles = 1; !ok {
			line.WriteString(spaces(tileWidth + tileGap))
			continue
		}
		all, index := o.window.value.variations(i)
		tiles = min(len(all)-index, end-i)
		width := tiles*(tileWidth+tileGap) - tileGap
		words := sanitize(fmt.Sprintf("%.*s", width, cmp.Or(row.Prompt, row.Tool)))
		words = ansi.Truncate(pick(index > 0, "… ", "")+words, width-2, "…")
		ink := pick(i <= o.cursor.at && o.cursor.at < i+tiles, f.accent, f.muted)
		line.WriteString(ink.paint(words) + " " + f.faint.paint(strings.Repeat("─", max(0, width-1-ansi.StringWidth(words)))))
		line.WriteString(spaces(tileGap))
	}
	return strings.TrimRight(line.String(), " ")
}

func (o *outputsTab) viewTile(f *frame, i int, tile size) []string {
	room, name := size{tile.w, tile.h - tileCaptions}, ""
	var lines []string
	if row, ok := o.window.value.at(i); ok {
		lines, name = f.picture(row, room), o.label(f, row, tile.w-2)
	}
	if i == o.cursor.at {
		name = f.highlight(fit(f.title.paint("▌ ")+name, tile.w))
	} else {
		name = "  " + name
	}
	lines = append(exactly(lines, room.h), name)
	for y, line := range lines {
		lines[y] = fit(line, tile.w) + pick(i%o.columns == o.columns-1, "", spaces(tileGap))
	}
	return f.clickableBlock(lines, o.cursor.clicked(f, i))
}
