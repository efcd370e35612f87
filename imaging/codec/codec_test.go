package codec

import (
	"image"
	"io"
	"testing"

	ops "github.com/disintegration/imaging"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func mustEncode(t testing.TB, img image.Image, f Format) []byte {
	t.Helper()
	data, err := encoded(img, f, 0)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustDecode(t testing.TB, data []byte) *image.NRGBA {
	t.Helper()
	img, _, err := Decode(section(data))
	if err != nil {
		t.Fatal(err)
	}
	return pixel.ToNRGBA(img)
}

func grey(src *image.NRGBA) *image.NRGBA { return ops.Grayscale(src) }

// withoutMetadata is a file that looks the same and holds only pixels.
func withoutMetadata(data []byte) ([]byte, Info, error) {
	h, err := ReadHeader(section(data))
	if err != nil {
		return nil, Info{}, err
	}
	img, err := h.Decode(section(data))
	if err != nil {
		return nil, Info{}, err
	}
	bare, ok, err := h.Strip(section(data))
	if !ok {
		bare, err = encoded(img, PNG, 0)
	}
	return bare, h.Info, err
}

func probe(r *io.SectionReader) (Info, error) {
	h, err := ReadHeader(r)
	return h.Info, err
}
