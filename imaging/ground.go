package imaging

import (
	"image"
	"image/color"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// A Ground is a plain colour to show transparent art on.
type Ground struct {
	Name  string
	Color color.NRGBA
}

// ContrastingGround returns white, black or grey: the first that hides no more
// of the art than another would. What counts is the art's outline, as that is what meets the ground.
func ContrastingGround(img image.Image) Ground {
	const tooClose = 72 // in brightness
	grounds := []Ground{{"white", color.NRGBA{255, 255, 255, 255}}, {"black", color.NRGBA{0, 0, 0, 255}}, {"grey", color.NRGBA{128, 128, 128, 255}}}
	art := pixel.ToNRGBA(img)
	var outline [256]int // by brightness
	total := 0
	for y := range art.Rect.Dy() {
		row := art.Pix[y*art.Stride:][:4*art.Rect.Dx()]
		for i := 0; i < len(row); i += 4 {
			p := row[i : i+4]
			// How much more opaque it is than the pixel above, and than those beside it.
			step := 0
			for _, other := range []int{y*art.Stride + i - art.Stride, y*art.Stride + max(i-4, 0), y*art.Stride + min(i+4, len(row)-4)} {
				if other >= 0 {
					step += max(0, int(p[3])-int(art.Pix[other+3]))
				}
			}
			if p[3] < 255 { // the ground shows through
				step += int(p[3]) / 16
			}
			outline[(54*int(p[0])+183*int(p[1])+19*int(p[2]))>>8] += step
			total += step
		}
	}
	hidden := func(g Ground) (sum int) {
		for brightness, weight := range outline {
			if d := brightness - int(g.Color.R); max(d, -d) < tooClose {
				sum += weight
			}
		}
		return sum
	}
	best := grounds[0]
	for _, g := range grounds[1:] {
		if hidden(g) < hidden(best)-total/100 {
			best = g
		}
	}
	return best
}
