package imaging

import (
	"bytes"
	"cmp"
	"image"
	"io"

	"github.com/gemdeck/gemdeck/imaging/codec"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Encode writes a picture. Quality runs from 1 to 100, is ignored by lossless
// formats, and when 0 is the format's default. WebP is lossless at 100.
// Where a format has no transparency, the picture lands on white.
func (r *Room) Encode(w io.Writer, img image.Image, f Format, quality int) error {
	if f == ICO {
		return r.EncodeICO(w, img, IconSizes(img))
	}
	size := img.Bounds().Size()
	if err := f.CheckSize(size.X, size.Y); err != nil {
		return err
	}
	if err := r.ensure(Output{f, size, quality}.bytes()); err != nil {
		return err
	}
	if f == WebP || f == AVIF {
		defer r.gate.wasm.enter(f.EncoderMemory(size, quality))()
	}
	return codec.Encode(w, img, f, quality)
}

func (r *Room) encoded(img image.Image, f Format, quality int) ([]byte, error) {
	var out bytes.Buffer
	err := r.Encode(&out, img, f, quality)
	return out.Bytes(), err
}

// EncodeWithin returns the file of the best quality, up to maxQuality unless
// that is 0, that is no larger than maxBytes; if none is, it returns the
// smallest. The quality is 0 for a format without one.
func (r *Room) EncodeWithin(img image.Image, f Format, maxQuality, maxBytes int) (data []byte, quality int, err error) {
	low, high := 1, cmp.Or(maxQuality, 100)
	if f == WebP && maxQuality == 0 { // lossless takes long, and is only for those who ask
		high = codec.LosslessQuality - 1
	}
	if f.DefaultQuality() == 0 {
		low, high = 0, 0
	}
	img = pixel.ToNRGBA(img)
	for try := high; low <= high; try = (low + high + 1) / 2 {
		candidate, err := r.encoded(img, f, try)
		if err != nil {
			return nil, 0, err
		}
		fits := len(candidate) <= maxBytes
		if fits || data == nil || len(data) > maxBytes {
			data, quality = candidate, try
		}
		if fits {
			low = try + 1
		} else {
			high = try - 1
		}
	}
	return data, quality, nil
}
