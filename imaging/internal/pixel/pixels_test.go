package pixel_test

import (
	"image"
	"testing"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func TestOneTranslucentPixelIsNoticedAnywhere(t *testing.T) {
	for i := range 7 * 2 {
		img := pixel.Filled(image.Pt(7, 2), imagetest.RGB(0, 0, 0))
		if !pixel.Opaque(img) {
			t.Fatal("a solid picture is not opaque")
		}
		if img.Pix[4*i+3] = 254; pixel.Opaque(img) {
			t.Errorf("pixel %d was missed", i)
		}
	}
}

func TestAColourAboveItsAlphaStaysBright(t *testing.T) {
	img := &image.RGBA{Pix: []byte{103, 50, 0, 100, 3, 3, 3, 0}, Stride: 8, Rect: image.Rect(5, 5, 7, 6)}
	if got := pixel.ToNRGBA(img).Pix; string(got) != "\xff\x7f\x00\x64\x00\x00\x00\x00" {
		t.Errorf("got %v", got)
	}
}
