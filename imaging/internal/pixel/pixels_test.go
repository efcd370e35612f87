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
