// Package annotate marks parts of a picture for a person or a model to look at.
package annotate

import (
	"image"
	"image/color"
	"image/draw"
	"strconv"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/text"
)

// maxLabel is as many characters as a tag shows.
const maxLabel = 40

// A Box is a part of a picture, counted from its top left corner. The label may be empty.
type Box struct {
	image.Rectangle
	Label string
}

// Boxes returns a copy of a picture with each box outlined and labelled. Boxes of one
// label share a colour. Lines and labels are sized for the picture as given, so
// shrink a preview first. A label that the embedded font cannot draw becomes the box's number.
func Boxes(img image.Image, boxes []Box) image.Image {
	canvas := imaging.NewCanvas(img).NRGBA
	side := min(max(canvas.Rect.Dx(), canvas.Rect.Dy()), 2*min(canvas.Rect.Dx(), canvas.Rect.Dy()))
	thickness := max(2, side/500)
	// Each is dark enough for white lettering.
	palette := []color.NRGBA{{225, 20, 60, 255}, {0, 100, 230, 255}, {0, 135, 70, 255}, {150, 40, 210, 255}, {200, 90, 0, 255}, {0, 125, 140, 255}}
	colors := map[string]color.NRGBA{}
	for _, box := range boxes {
		if _, seen := colors[box.Label]; !seen {
			colors[box.Label] = palette[len(colors)%len(palette)]
		}
		outline(canvas, box.Inset(-thickness).Intersect(canvas.Rect), thickness, colors[box.Label])
	}
	var fonts text.Library
	for i, box := range boxes { // after every outline, so that none crosses a label
		if label := setLabel(&fonts, box.Label, i+1, max(12, side/60)); label != nil {
			tag(canvas, label, box.Inset(-thickness), thickness, colors[box.Label])
		}
	}
	return canvas
}

func outline(dst *image.NRGBA, r image.Rectangle, thickness int, c color.NRGBA) {
	for _, edge := range []image.Rectangle{
		image.Rect(r.Min.X, r.Min.Y, r.Max.X, r.Min.Y+thickness), image.Rect(r.Min.X, r.Max.Y-thickness, r.Max.X, r.Max.Y),
		image.Rect(r.Min.X, r.Min.Y, r.Min.X+thickness, r.Max.Y), image.Rect(r.Max.X-thickness, r.Min.Y, r.Max.X, r.Max.Y),
	} {
		draw.Draw(dst, edge.Intersect(r), image.NewUniform(c), image.Point{}, draw.Src)
	}
}

// setLabel returns nil for an empty label.
func setLabel(fonts *text.Library, label string, number, size int) *text.Block {
	letters := []rune(strings.Join(strings.Fields(label), " "))
	if len(letters) == 0 {
		return nil
	}
	if len(letters) > maxLabel {
		letters = append(letters[:maxLabel-1], '…')
	}
	font, err := fonts.Find("bold")
	if err != nil {
		return nil
	}
	style := text.Style{Font: font, Size: float64(size)}
	block, err := fonts.Set(string(letters), style)
	if err != nil {
		block, _ = fonts.Set(strconv.Itoa(number), style)
	}
	return block
}

// tag draws a label above its box, or as near to there as the picture has room.
func tag(dst *image.NRGBA, label *text.Block, box image.Rectangle, padding int, c color.NRGBA) {
	size := label.Size.Add(image.Pt(2*padding, 0))
	at := image.Pt(max(0, min(box.Min.X, dst.Rect.Dx()-size.X)), max(0, box.Min.Y-size.Y))
	draw.Draw(dst, image.Rectangle{Max: size}.Add(at), image.NewUniform(c), image.Point{}, draw.Src)
	label.Draw(dst, at.Add(image.Pt(padding, 0)), color.White)
}
