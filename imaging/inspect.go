package imaging

import (
	"image"
	"image/color"
	"math"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Traits describe a picture's transparency and background.
type Traits struct {
	HasAlpha           bool    // some pixel is not solid
	TransparentPercent float64 // of pixels that are more clear than solid
	BackgroundColor    string  // the commonest colour of the border as #rrggbb, or "" if that is mostly clear
}

// Opaque reports whether every pixel is solid.
func Opaque(img image.Image) bool { return pixel.Opaque(img) }

// Inspect measures a picture.
func Inspect(img image.Image) Traits {
	src := pixel.ToNRGBA(img)
	traits := Traits{HasAlpha: !src.Opaque(), TransparentPercent: TransparentPercent(src)}
	if background := borderColor(src); background.A > 0 {
		traits.BackgroundColor = Hex(background)
	}
	return traits
}

// TransparentPercent returns the share of pixels that are more clear than solid. It is 100 only if all are.
func TransparentPercent(img image.Image) float64 {
	if pixel.Opaque(img) {
		return 0
	}
	src, transparent := pixel.ToNRGBA(img), 0
	for y := range src.Rect.Dy() {
		for p := pixel.Row(src, y); len(p) >= 4; p = p[4:] {
			transparent += int(^p[3] >> 7)
		}
	}
	return math.Floor(1e4*float64(transparent)/float64(src.Rect.Dx()*src.Rect.Dy())) / 100
}

// eachBorderPixel visits the outermost pixels.
func eachBorderPixel(size image.Point, visit func(x, y int)) {
	for x := range size.X {
		visit(x, 0)
		visit(x, size.Y-1)
	}
	for y := range size.Y {
		visit(0, y)
		visit(size.X-1, y)
	}
}

// borderColor returns the mean of the largest group of like colours on the
// border, which is the zero colour if that group is the clear pixels.
func borderColor(src *image.NRGBA) color.NRGBA {
	type group struct{ r, g, b, count int }
	groups := map[color.NRGBA]group{}
	var largest color.NRGBA
	eachBorderPixel(src.Rect.Size(), func(x, y int) {
		c := src.NRGBAAt(x, y)
		var key color.NRGBA
		if c.A >= 128 {
			key = color.NRGBA{R: c.R >> 4, G: c.G >> 4, B: c.B >> 4, A: 255}
		}
		g := groups[key]
		groups[key] = group{g.r + int(c.R), g.g + int(c.G), g.b + int(c.B), g.count + 1}
		if g.count >= groups[largest].count {
			largest = key
		}
	})
	if largest.A == 0 {
		return color.NRGBA{}
	}
	g := groups[largest]
	mean := func(sum int) byte { return byte((sum + g.count/2) / g.count) }
	return color.NRGBA{R: mean(g.r), G: mean(g.g), B: mean(g.b), A: 255}
}
