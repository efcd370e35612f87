package pixel_test

import (
	"image"
	"testing"

	"pgregory.net/rapid"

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

func TestCroppingFirstGivesTheSamePixels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "number") }
		planes := image.NewYCbCr(image.Rect(0, 0, number(1, 40), number(1, 40)), image.YCbCrSubsampleRatio(number(0, int(image.YCbCrSubsampleRatio410))))
		for n, plane := range [][]byte{planes.Y, planes.Cb, planes.Cr} {
			for i := range plane {
				plane[i] = byte(i*i*37 + n*90)
			}
		}
		turn := pixel.Turn(number(0, 7))
		whole := turn.Apply(planes)
		corner := image.Pt(number(0, whole.Rect.Dx()-1), number(0, whole.Rect.Dy()-1))
		part := image.Rectangle{Min: corner, Max: image.Pt(number(corner.X+1, whole.Rect.Dx()), number(corner.Y+1, whole.Rect.Dy()))}
		got, want := pixel.ToNRGBA(pixel.Crop(pixel.Turned(planes, turn), part)), pixel.ToNRGBA(whole.SubImage(part))
		for y := range part.Dy() {
			if string(pixel.Row(got, y)) != string(pixel.Row(want, y)) {
				t.Fatalf("row %d differs", y)
			}
		}
	})
}
