// Package preview shows pictures in a terminal: as real pixels by the kitty, iTerm2
// or sixel protocol, as coloured block glyphs, or as shades where there is no colour.
//
// A [Gallery] decodes away from the UI goroutine and remembers what it drew.
package preview

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gemdeck/gemdeck/imaging"
)

// Picture is an image laid out in cells. Every line is Width cells wide.
type Picture struct {
	Lines []string
	Width int
	// upload gives the terminal the pixels that kitty placeholders stand for.
	upload string
	// overlay paints real pixels over Lines, from the cursor.
	overlay string
}

// lineStart is a style that changes nothing. It opens each coloured line of a picture, which a reset ends.
const lineStart = "\x1b[0;0m"

// Strip returns a line of the screen without its colours, and so with blanks for
// any picture in it, whose cells mean nothing without them.
func Strip(line string) string {
	var out strings.Builder
	for line != "" {
		text, rest, _ := strings.Cut(line, lineStart)
		var cells string
		cells, line, _ = strings.Cut(rest, ansi.ResetStyle)
		out.WriteString(ansi.Strip(text))
		out.WriteString(strings.Repeat(" ", ansi.StringWidth(cells)))
	}
	return out.String()
}

// draw lays img out as large as fits the request. The terminal and the screen know it by id.
func (t look) draw(room *imaging.Room, img image.Image, request Request, id uint8) (Picture, error) {
	if t.mode == kittyMode {
		cols, rows := t.fit(img.Bounds().Size(), min(request.Cols, maxKittyCells), min(request.Rows, maxKittyCells))
		return t.placeholders(img, cols, rows, id)
	}
	cols, rows := t.fit(img.Bounds().Size(), request.Cols, request.Rows)
	picture := Picture{Width: cols}
	if t.mode != blocksMode && t.mode != shadesMode {
		var err error
		if picture.overlay, err = t.overlay(room, img, cols, rows); err != nil {
			return Picture{}, err
		}
	}
	pixels := t.flatten(imaging.Cover(img, cols*samplesAcross, rows*samplesDown), samplesAcross*2)
	if t.mode == shadesMode {
		picture.Lines = t.shades(pixels)
		return picture, nil
	}
	picture.Lines = blocks(pixels, t.indexed)
	if picture.overlay != "" {
		picture.Lines[0] = anchor(id) + picture.Lines[0]
	}
	return picture, nil
}

// fit returns the most cells within cols by rows that have the shape of size.
func (t look) fit(size image.Point, cols, rows int) (int, int) {
	if t.maxSide > 0 {
		cols, rows = min(cols, t.maxSide/t.cell.X), min(rows, t.maxSide/t.cell.Y)
	}
	width, height := float64(size.X)/float64(t.cell.X), float64(size.Y)/float64(t.cell.Y)
	scale := min(float64(cols)/width, float64(rows)/height)
	return max(1, int(math.Round(width*scale))), max(1, int(math.Round(height*scale)))
}

// flatten puts img on a chequered ground, which shows where it is transparent.
func (t look) flatten(img image.Image, square int) *image.RGBA {
	greys := [2]uint8{0xff, 0xe4}
	if t.dark {
		greys = [2]uint8{0x20, 0x34}
	}
	flat := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size()})
	for y := range flat.Rect.Dy() {
		for x := range flat.Rect.Dx() {
			grey := greys[(x/square+y/square)%2]
			flat.SetRGBA(x, y, color.RGBA{grey, grey, grey, 0xff})
		}
	}
	draw.Draw(flat, flat.Rect, img, img.Bounds().Min, draw.Over)
	return flat
}
