package cli

import (
	"fmt"
	"strconv"

	"github.com/gemdeck/gemdeck/server/locate"
)

func (out *printer) printBoxes(boxes []locate.Box) {
	if len(boxes) == 0 {
		return
	}
	rows := [][]string{{"Label", "Left", "Top", "Width", "Height", "Image"}}
	for _, b := range boxes {
		if b.Page > 0 {
			b.Source += fmt.Sprintf(", page %d", b.Page)
		}
		rows = append(rows, []string{b.Label, strconv.Itoa(b.Left), strconv.Itoa(b.Top), strconv.Itoa(b.Width), strconv.Itoa(b.Height), b.Source})
	}
	out.PrintTable(rows)
}
