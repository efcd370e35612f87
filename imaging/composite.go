package imaging

import (
	"image"
	"image/color"
	"strings"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Blend names how a layer's colour mixes with the colour under it.
type Blend string

// Over is the ordinary blend: the layer covers what is under it.
const Over Blend = "over"

// Blends lists the blends.
func Blends() []Blend {
	return []Blend{Over, "multiply", "screen", "overlay", "darken", "lighten", "add", "subtract"}
}

// formula returns the blend function of W3C Compositing and Blending Level 1,
// which has no add or subtract: those two are the clamped sum and difference.
func (b Blend) formula() func(under, over float64) float64 {
	switch b {
	case "multiply":
		return func(under, over float64) float64 { return under * over }
	case "screen":
		return func(under, over float64) float64 { return under + over - under*over }
	case "overlay":
		return func(under, over float64) float64 {
			if under <= 0.5 {
				return 2 * under * over
			}
			return 1 - 2*(1-under)*(1-over)
		}
	case "darken":
		return func(under, over float64) float64 { return min(under, over) }
	case "lighten":
		return func(under, over float64) float64 { return max(under, over) }
	case "add":
		return func(under, over float64) float64 { return min(under+over, 1) }
	case "subtract":
		return func(under, over float64) float64 { return max(under-over, 0) }
	}
	return func(_, over float64) float64 { return over }
}

// Gravity names a side, a corner or the centre.
type Gravity string

// Gravities lists the gravities.
func Gravities() []Gravity {
	return []Gravity{"center", "north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"}
}

// Position returns where the top left corner of inner goes within outer.
func (g Gravity) Position(inner, outer image.Point) image.Point {
	along := func(spare int, start, end string) int {
		switch {
		case strings.Contains(string(g), start):
			return 0
		case strings.Contains(string(g), end):
			return spare
		}
		return spare / 2
	}
	return image.Pt(along(outer.X-inner.X, "west", "east"), along(outer.Y-inner.Y, "north", "south"))
}

// A Canvas is a picture that layers are drawn on.
type Canvas struct{ *image.NRGBA }

// NewCanvas starts from a copy of base.
func NewCanvas(base image.Image) Canvas {
	return Canvas{pixel.MapRows(pixel.ToNRGBA(base), func(int, []byte) {})}
}

// BlankCanvas starts from one colour, at a size that has passed [CheckSize].
func BlankCanvas(size image.Point, c color.NRGBA) Canvas { return Canvas{pixel.Filled(size, c)} }

// OnColor returns a picture with a colour behind it.
func OnColor(img image.Image, c color.NRGBA) image.Image {
	if c.A == 0 || pixel.Opaque(img) {
		return img
	}
	canvas := BlankCanvas(img.Bounds().Size(), c)
	canvas.paste(img, image.Point{})
	return canvas.NRGBA
}

// A Layer says where and how a picture is drawn.
type Layer struct {
	At      image.Point // its top left corner
	Blend   Blend
	Opacity float64 // from 0 to 1
}

func (c Canvas) paste(img image.Image, at image.Point) { c.Draw(img, Layer{at, Over, 1}) }

// Draw blends a picture in, cutting off what falls outside the canvas. Layers
// that do not overlap may be drawn at the same time.
func (c Canvas) Draw(img image.Image, layer Layer) {
	dst, src, at, formula := c.NRGBA, pixel.ToNRGBA(img), layer.At, layer.Blend.formula()
	covers := layer.Blend == Over && layer.Opacity == 1
	area := src.Rect.Add(at).Intersect(dst.Rect)
	pixel.InBands(area.Dy(), func(top, bottom int) {
		for y := area.Min.Y + top; y < area.Min.Y+bottom; y++ {
			p, q := pixel.Row(dst, y)[4*area.Min.X:4*area.Max.X], pixel.Row(src, y-at.Y)[4*(area.Min.X-at.X):]
			for ; len(p) >= 4; p, q = p[4:], q[4:] {
				if covers && q[3] == 255 {
					*(*[4]byte)(p) = [4]byte(q)
					continue
				}
				alphaUnder, alphaOver := pixel.Unit(p[3]), pixel.Unit(q[3])*layer.Opacity
				if alphaOver == 0 {
					continue
				}
				both := alphaUnder * alphaOver
				alpha := alphaUnder + alphaOver - both
				for i := range 3 {
					under, over := pixel.Unit(p[i]), pixel.Unit(q[i])
					p[i] = pixel.Level(((alphaOver-both)*over + (alphaUnder-both)*under + both*formula(under, over)) / alpha)
				}
				p[3] = pixel.Level(alpha)
			}
		}
	})
}
