package preview

import (
	"fmt"
	"image"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"

	"github.com/gemdeck/gemdeck/imaging"
)

const (
	// maxKittyCells is the number of rows or columns that placeholders can name.
	maxKittyCells = 297
	// maxEdge bounds the pixels sent to a terminal, which may be at the end of a slow line.
	maxEdge = 1600
)

// placeholders draws cells that kitty fills with the picture. Being text, they
// scroll, clip and vanish with the rest of the screen.
func (t look) placeholders(img image.Image, cols, rows int, id uint8) (Picture, error) {
	upload, err := t.transmit(img, kitty.Options{ID: int(id), VirtualPlacement: true, Columns: cols, Rows: rows})
	if err != nil {
		return Picture{}, err
	}
	picture := Picture{Width: cols, upload: forget(id) + upload}
	idColor := ansi.Style{}.ForegroundColor(ansi.IndexedColor(id))
	for row := range rows {
		cells := make([]rune, 0, 3*cols)
		for col := range cols {
			cells = append(cells, kitty.Placeholder, kitty.Diacritic(row), kitty.Diacritic(col))
		}
		picture.Lines = append(picture.Lines, lineStart+idColor.Styled(string(cells)))
	}
	return picture, nil
}

// transmit returns the sequence that sends img and places it as the options say.
func (t look) transmit(img image.Image, options kitty.Options) (string, error) {
	img = imaging.Shrink(img, min(options.Columns*t.cell.X, maxEdge), min(options.Rows*t.cell.Y, maxEdge))
	options.Action, options.Transmission, options.Format, options.Chunk, options.Quiet = kitty.TransmitAndPut, kitty.Direct, kitty.PNG, true, 2
	var sequence strings.Builder
	if err := kitty.EncodeGraphics(&sequence, t.flatten(img, t.cell.X), &options); err != nil {
		return "", fmt.Errorf("cannot send the picture to the terminal: %w", err)
	}
	return sequence.String(), nil
}

// forget makes kitty free a picture and its placement.
func forget(id uint8) string {
	options := kitty.Options{Action: kitty.Delete, Delete: kitty.DeleteID, DeleteResources: true, ID: int(id), Quiet: 2}
	return ansi.KittyGraphics(nil, options.Options()...)
}
