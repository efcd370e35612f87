// Package preview shows pictures in a terminal: as coloured half-blocks, as real
// pixels where the terminal has kitty graphics, or as shades where it has no colour.
//
// A [Gallery] decodes away from the UI goroutine and remembers what it drew.
package preview

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"

	"github.com/gemdeck/gemdeck/imaging"
)

// Mode is a way to put pixels on a terminal.
type Mode int

// The modes, of which HalfBlocks works on any terminal with colour.
const (
	HalfBlocks Mode = iota
	Kitty
	Shades
)

// HasKittyGraphics reports whether the terminal that gave this name and version
// can place pictures through Unicode placeholders. Several others accept the
// protocol's query, and would then print the placeholders as text.
func HasKittyGraphics(terminal string) bool {
	name := strings.ToLower(terminal)
	var major, minor int
	if _, err := fmt.Sscanf(name, "kitty(%d.%d", &major, &minor); err == nil {
		return major > 0 || minor >= 28 // the release that brought placeholders
	}
	return strings.HasPrefix(name, "ghostty")
}

// Terminal is what a picture's look depends on.
type Terminal struct {
	Mode Mode
	Dark bool
}

// Picture is an image laid out in cells. Every line is Width cells wide.
type Picture struct {
	Lines []string
	Width int
	// upload gives the terminal the pixels that kitty placeholders stand for.
	upload string
}

// Strip returns a line of the screen without its colours, and so with blanks for
// any picture in it, whose cells mean nothing without them.
func Strip(line string) string {
	var out strings.Builder
	inPicture := false
	for _, r := range ansi.Strip(line) {
		switch {
		case r == halfBlock || r == kitty.Placeholder:
			inPicture = true
			out.WriteByte(' ')
		case !inPicture || !unicode.IsMark(r):
			inPicture = false
			out.WriteRune(r)
		}
	}
	return out.String()
}

const (
	halfBlock = '▀'
	// A cell is taken to be twice as tall as it is wide.
	cellWidth, cellHeight = 10, 20
	// maxKittyCells is the number of rows or columns that placeholders can name.
	maxKittyCells = 297
	maxKittyEdge  = 1280
)

// draw lays img out as large as fits in cols by rows. Kitty knows it by id.
func (t Terminal) draw(img image.Image, cols, rows int, id uint8) (Picture, error) {
	if t.Mode == Kitty {
		cols, rows = fit(img.Bounds().Size(), min(cols, maxKittyCells), min(rows, maxKittyCells))
		return placeholders(img, cols, rows, id)
	}
	cols, rows = fit(img.Bounds().Size(), cols, rows)
	pixels := t.flatten(imaging.Cover(img, cols, 2*rows))
	drawRow := halfBlocks
	if t.Mode == Shades {
		drawRow = t.shades
	}
	picture := Picture{Width: cols}
	for row := range rows {
		picture.Lines = append(picture.Lines, drawRow(pixels, 2*row))
	}
	return picture, nil
}

// fit returns the most cells within cols by rows that have the shape of size.
func fit(size image.Point, cols, rows int) (int, int) {
	width, height := float64(size.X)/cellWidth, float64(size.Y)/cellHeight
	scale := min(float64(cols)/width, float64(rows)/height)
	return max(1, int(math.Round(width*scale))), max(1, int(math.Round(height*scale)))
}

// flatten puts img on a chequered ground, which shows where it is transparent.
func (t Terminal) flatten(img image.Image) *image.RGBA {
	greys := [2]uint8{0xff, 0xe4}
	if t.Dark {
		greys = [2]uint8{0x20, 0x34}
	}
	flat := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size()})
	for y := range flat.Rect.Dy() {
		for x := range flat.Rect.Dx() {
			grey := greys[(x/2+y/2)%2]
			flat.SetRGBA(x, y, color.RGBA{grey, grey, grey, 0xff})
		}
	}
	draw.Draw(flat, flat.Rect, img, img.Bounds().Min, draw.Over)
	return flat
}

// halfBlocks draws pixel rows y and y+1 as one line of text.
func halfBlocks(img *image.RGBA, y int) string {
	var line strings.Builder
	var lastTop, lastBottom color.RGBA // transparent, which no flattened pixel is
	for x := range img.Rect.Dx() {
		top, bottom := img.RGBAAt(x, y), img.RGBAAt(x, y+1)
		if top != lastTop || bottom != lastBottom {
			line.WriteString(ansi.Style{}.ForegroundColor(top).BackgroundColor(bottom).String())
		}
		line.WriteRune(halfBlock)
		lastTop, lastBottom = top, bottom
	}
	return line.String() + ansi.ResetStyle
}

func (t Terminal) shades(img *image.RGBA, y int) string {
	ramp := []rune(" ░▒▓█")
	line := make([]rune, img.Rect.Dx())
	for x := range line {
		ink := (brightness(img.At(x, y)) + brightness(img.At(x, y+1))) / 2
		if !t.Dark {
			ink = 0xff - ink
		}
		line[x] = ramp[ink*len(ramp)/0x100]
	}
	return string(line)
}

func brightness(c color.Color) int { return int(color.GrayModel.Convert(c).(color.Gray).Y) }

// placeholders draws cells that kitty fills with the picture. Being text, they
// scroll, clip and vanish with the rest of the screen.
func placeholders(img image.Image, cols, rows int, id uint8) (Picture, error) {
	// Twice the nominal cell keeps the picture sharp on a dense display.
	img = imaging.Shrink(img, min(2*cols*cellWidth, maxKittyEdge), min(2*rows*cellHeight, maxKittyEdge))
	var upload strings.Builder
	err := kitty.EncodeGraphics(&upload, img, &kitty.Options{
		Action: kitty.TransmitAndPut, Transmission: kitty.Direct, Format: kitty.PNG, Chunk: true, Quiet: 2,
		ID: int(id), VirtualPlacement: true, Columns: cols, Rows: rows,
	})
	if err != nil {
		return Picture{}, fmt.Errorf("cannot send the picture to the terminal: %w", err)
	}
	picture := Picture{Width: cols, upload: forget(id) + upload.String()}
	idColor := ansi.Style{}.ForegroundColor(ansi.IndexedColor(id))
	for row := range rows {
		cells := make([]rune, 0, 3*cols)
		for col := range cols {
			cells = append(cells, kitty.Placeholder, kitty.Diacritic(row), kitty.Diacritic(col))
		}
		picture.Lines = append(picture.Lines, idColor.Styled(string(cells)))
	}
	return picture, nil
}

// forget makes kitty free a picture and its placement.
func forget(id uint8) string {
	options := kitty.Options{Action: kitty.Delete, Delete: kitty.DeleteID, DeleteResources: true, ID: int(id), Quiet: 2}
	return ansi.KittyGraphics(nil, options.Options()...)
}
