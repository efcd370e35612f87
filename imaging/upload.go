package imaging

import (
	"image"
	"io"

	"github.com/gemdeck/gemdeck/imaging/codec"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// maxLosslessUpload is the size above which an opaque picture travels as JPEG.
const maxLosslessUpload = 7 << 20

// ForUpload returns a picture as a model should get it: whole, upright, in
// sRGB, without metadata, as PNG or JPEG, and no larger than maxEdge on a side
// unless that is 0. The Info describes the result, except that Animated is the source's.
func ForUpload(r *io.SectionReader, maxEdge int) ([]byte, Info, error) {
	h, err := codec.ReadHeader(r)
	if err != nil {
		return nil, Info{}, err
	}
	img, err := h.Decode(r) // also when the bytes are kept: damage must show before anything is paid
	if err != nil {
		return nil, Info{}, err
	}
	if maxEdge == 0 || max(h.Width, h.Height) <= maxEdge {
		if data, ok, err := h.Strip(r); ok || err != nil {
			return data, h.Info, err
		}
	}
	img = Shrink(img, maxEdge, maxEdge)
	data, format, err := encodeForUpload(img, h.Format)
	return data, Info{Format: format, Width: img.Bounds().Dx(), Height: img.Bounds().Dy(), Animated: h.Animated}, err
}

func encodeForUpload(img image.Image, source Format) ([]byte, Format, error) {
	opaque := pixel.Opaque(img)
	if !opaque || source.Lossless() || source == GIF {
		data, err := encoded(img, PNG, 0)
		if err != nil || !opaque || len(data) <= maxLosslessUpload {
			return data, PNG, err
		}
	}
	data, err := encoded(img, JPEG, 0)
	return data, JPEG, err
}
