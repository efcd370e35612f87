package imaging

import (
	"image"
	"image/color"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// WithAlphaOf returns a picture with the transparency of another, which is scaled and cropped to match.
func WithAlphaOf(img, other image.Image) image.Image {
	alpha := pixel.ToNRGBA(Cover(other, img.Bounds().Dx(), img.Bounds().Dy()))
	return pixel.MapRows(pixel.ToNRGBA(img), func(y int, p []byte) {
		for q := pixel.Row(alpha, y); len(p) >= 4; p, q = p[4:], q[4:] {
			p[3] = q[3]
		}
	})
}

// HueShare returns the share, from 0 to 1, of a picture's solid pixels that lean
// towards a key colour, each of whose channels is full or empty.
func HueShare(img image.Image, key color.NRGBA) float64 {
	const lean = 40
	var like, solid float64
	src := pixel.ToNRGBA(img)
	for y := range src.Rect.Dy() {
		for p := pixel.Row(src, y); len(p) >= 4; p = p[4:] {
			if p[3] < 128 {
				continue
			}
			leastFull, mostEmpty := 255, 0
			for i, channel := range [3]byte{key.R, key.G, key.B} {
				if channel > 0 {
					leastFull = min(leastFull, int(p[i]))
				} else {
					mostEmpty = max(mostEmpty, int(p[i]))
				}
			}
			if solid++; leastFull-mostEmpty > lean {
				like++
			}
		}
	}
	return like / max(solid, 1)
}
