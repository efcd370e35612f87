package imaging

import (
	"fmt"
	"image"
	"strings"
)

// Blend names how a layer's colour mixes with the colour under it.
type Blend string

// formula returns the blend function of W3C Compositing and Blending Level 1,
// which has no add or subtract: those two are the clamped sum and difference.
func (b Blend) formula() func(under, over float64) float64 {
	switch b {
	case "over":
		return func(_, over float64) float64 { return over }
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
	return nil
}

// Gravity names a side, a corner or the centre: north, northeast, … or center.
type Gravity string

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
	return Canvas{mapRows(toNRGBA(base), func(int, []byte) {})}
}

// Draw blends a layer in with its top left corner at a point, at an opacity
// from 0 to 1. What falls outside the canvas is cut off.
func (c Canvas) Draw(layer image.Image, at image.Point, blend Blend, opacity float64) error {
	formula := blend.formula()
	if formula == nil {
		return fmt.Errorf("%q is not a blend; use over, multiply, screen, overlay, darken, lighten, add or subtract", blend)
	}
	if size := layer.Bounds().Size(); !(image.Rectangle{Max: size}).Add(at).Overlaps(c.Rect) {
		return fmt.Errorf("a %d×%d layer at left %d, top %d lies wholly outside the %d×%d base", size.X, size.Y, at.X, at.Y, c.Rect.Dx(), c.Rect.Dy())
	}
	blendInto(c.NRGBA, toNRGBA(layer), at, formula, opacity)
	return nil
}

// paste draws a picture over a canvas in the ordinary way.
func paste(canvas *image.NRGBA, img image.Image, at image.Point) {
	blendInto(canvas, toNRGBA(img), at, Blend("over").formula(), 1)
}

func blendInto(dst, src *image.NRGBA, at image.Point, formula func(under, over float64) float64, opacity float64) {
	area := src.Rect.Add(at).Intersect(dst.Rect)
	inBands(area.Dy(), func(top, bottom int) {
		for y := area.Min.Y + top; y < area.Min.Y+bottom; y++ {
			p, q := row(dst, y)[4*area.Min.X:4*area.Max.X], row(src, y-at.Y)[4*(area.Min.X-at.X):]
			for ; len(p) >= 4; p, q = p[4:], q[4:] {
				alphaUnder, alphaOver := unit(p[3]), unit(q[3])*opacity
				if alphaOver == 0 {
					continue
				}
				both := alphaUnder * alphaOver
				alpha := alphaUnder + alphaOver - both
				for i := range 3 {
					under, over := unit(p[i]), unit(q[i])
					p[i] = level(((alphaOver-both)*over + (alphaUnder-both)*under + both*formula(under, over)) / alpha)
				}
				p[3] = level(alpha)
			}
		}
	})
}
