package codec

import (
	"context"
	"fmt"
	"image"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Decode reads the picture, or its first page or frame, upright and in sRGB.
func (h *Header) Decode(ctx context.Context) (img image.Image, err error) {
	defer recoverToError(&err)
	if img, err = h.content.decode(ctx, h); err != nil {
		return nil, decodeError(h.Format, err)
	}
	if got, want := img.Bounds().Size(), h.storedSize(); got != want {
		return nil, decodeError(h.Format, fmt.Errorf("the header says %d×%d but the picture is %d×%d", want.X, want.Y, got.X, got.Y))
	}
	img, recolor := h.toSRGB(img)
	if _, planes := img.(*image.YCbCr); !planes { // operations read these two types without a copy
		img = pixel.ToNRGBA(img)
	}
	return pixel.Steps{Turn: h.turn, Recolor: recolor}.After(img), nil
}

// StoredPlainly reports whether a program that knows nothing of orientation and
// colour spaces would show the picture right.
func (h *Header) StoredPlainly() bool { return h.turn == 0 && h.isSRGB() }
