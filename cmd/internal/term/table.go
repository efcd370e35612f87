package term

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// PrintTable prints rows in columns that are aligned left.
func (s *Streams) PrintTable(rows [][]string) { s.printColumns(rows, false) }

// PrintFigures is PrintTable with every column but the first aligned right.
func (s *Streams) PrintFigures(rows [][]string) { s.printColumns(rows, true) }

func (s *Streams) printColumns(rows [][]string, figures bool) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(oneLine(cell)))
		}
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cell = oneLine(cell)
			padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell))
			if figures && i > 0 {
				cells[i] = padding + cell
			} else {
				cells[i] = cell + padding
			}
		}
		s.Printf("%s", strings.TrimRight(strings.Join(cells, "  "), " "))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(Printable(text)), " ") }
