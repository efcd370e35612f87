package imaging

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// A Mask marks the area of a picture that an edit may change.
type Mask struct {
	original *image.NRGBA
	weights  *image.NRGBA // opaque grey: 255 takes the edit, 0 keeps the original
}

// NewMask reads marks drawn for a picture: white is edited, black or clear is
// kept, and grey mixes the two. Marks of another size must have the same proportions.
func NewMask(original, marks image.Image) (*Mask, error) {
	size, drawn := original.Bounds().Size(), marks.Bounds().Size()
	if math.Abs(float64(drawn.X*size.Y)/float64(drawn.Y*size.X)-1) > 0.02 {
		return nil, fmt.Errorf("the mask is %d×%d but the picture is %d×%d; give them the same proportions", drawn.X, drawn.Y, size.X, size.Y)
	}
	weights := pixel.MapRows(pixel.ToNRGBA(stretch(marks, size)), func(_ int, p []byte) {
		// Near black counts as black and near white as white: a mask saved as JPEG is never pure.
		const noise = 24
		for ; len(p) >= 4; p = p[4:] {
			weight := pixel.Clamp((int32(pixel.Mix(0, luma(p), p[3])) - noise) * 255 / (255 - 2*noise))
			p[0], p[1], p[2], p[3] = weight, weight, weight, 255
		}
	})
	for i := 0; i < len(weights.Pix); i += 4 {
		if weights.Pix[i] > 0 {
			return &Mask{pixel.ToNRGBA(original), weights}, nil
		}
	}
	return nil, errors.New("the mask has no white in it; paint the area to edit white and the rest black")
}

// Original returns the picture that the mask is for.
func (m *Mask) Original() image.Image { return m.original }

// Outline returns the mask at a size, in pure white wherever the edit shows at all, and pure black elsewhere.
func (m *Mask) Outline(size image.Point) image.Image {
	return pixel.MapRows(pixel.ToNRGBA(stretch(m.weights, size)), func(_ int, p []byte) {
		const ringing = 4 // of the scaling, beside an edge
		for ; len(p) >= 4; p = p[4:] {
			var level byte
			if p[0] > ringing {
				level = 255
			}
			p[0], p[1], p[2], p[3] = level, level, level, 255
		}
	})
}

// Apply returns the original with its marked area taken from edited, which is
// scaled and cropped to match. Every unmarked pixel is exactly the original's.
func (m *Mask) Apply(edited image.Image) image.Image {
	edit := pixel.ToNRGBA(Cover(edited, m.original.Rect.Dx(), m.original.Rect.Dy()))
	return pixel.MapRows(m.original, func(y int, p []byte) {
		for q, w := pixel.Row(edit, y), pixel.Row(m.weights, y); len(p) >= 4; p, q, w = p[4:], q[4:], w[4:] {
			if alpha := pixel.Mix(p[3], q[3], w[0]); w[0] > 0 {
				share := byte(min(uint32(q[3])*uint32(w[0])/uint32(max(alpha, 1)), 255))
				p[0], p[1], p[2], p[3] = pixel.Mix(p[0], q[0], share), pixel.Mix(p[1], q[1], share), pixel.Mix(p[2], q[2], share), alpha
			}
		}
	})
}
