package codec

import (
	"context"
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
	img, _, err := decode(section(data))
	if err != nil {
		t.Fatal(err)
	}
	return pixel.ToNRGBA(img)
}

func grey(src *image.NRGBA) *image.NRGBA { return ops.Grayscale(src) }

func decode(r *io.SectionReader) (image.Image, Info, error) {
	h, err := ReadHeader(r)
	if err != nil {
		return nil, Info{}, err
	}
	img, err := h.Decode(context.Background())
	return img, h.Info, err
}

func mustHeader(t testing.TB, data []byte) *Header {
	t.Helper()
	h, err := ReadHeader(section(data))
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func readAll(t testing.TB, r *io.SectionReader) []byte {
	t.Helper()
	data, err := io.ReadAll(fromStart(r))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustStrip(t testing.TB, data []byte) []byte {
	t.Helper()
	bare, ok := mustHeader(t, data).Strip()
	if !ok {
		t.Fatal("the file cannot be stripped")
	}
	return readAll(t, bare)
}
