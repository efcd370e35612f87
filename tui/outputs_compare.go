package tui

import "slices"

// comparison is a few outputs side by side.
type comparison struct {
	rows   []outputRow
	cursor cursor
}

// maxCompared is how many are in view at once.
const maxCompared = 6

func (o *outputsTab) viewComparison(f *frame) []string {
	c := o.compared
	shown := min(len(c.rows), maxCompared)
	c.cursor.show(len(c.rows), shown)
	// Two rows make each picture larger once the panels are tall and narrow.
	columns := shown
	if half := (shown + 1) / 2; min(f.room.w/half-4, 2*(f.room.h/2-2)) > min(f.room.w/shown-4, 2*(f.room.h-2)) || f.room.w/shown < minTileWidth {
		columns = half
	}
	var lines []string
	rowCount := (shown + columns - 1) / columns
	rowsLeft, first := rowCount, c.cursor.top
	for rows := range slices.Chunk(c.rows[first:first+shown], columns) {
		height, used := (f.room.h-len(lines))/rowsLeft, 0
		panels := make([][]string, columns)
		for i := range panels {
			s := size{(f.room.w - used) / (columns - i), height}
			var p panel
			if used += s.w; i < len(rows) {
				row := rows[i]
				p = panel{title: row.name(), focused: first+i == c.cursor.at, body: f.drawOutput(row, size{f.room.w / columns, f.room.h / rowCount}.inner(), true)}
				p.footnote = f.muted.paint(firstThatFits(s.w-6, joinWithDots(row.dimensions(), shortModel(row.Model)), row.dimensions()))
				if p.focused {
					p.title, p.note = "▌ "+p.title, c.cursor.position(f.theme, len(c.rows))
				}
			}
			if panels[i] = f.panel(p, s); i < len(rows) {
				f.clickableBlock(panels[i], c.cursor.clicked(f, first+i))
			}
		}
		lines, rowsLeft, first = append(lines, joinColumns(panels...)...), rowsLeft-1, first+columns
	}
	return lines
}
