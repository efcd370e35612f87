package pixel_test

import (
	"image"
	"testing"

	ops "github.com/disintegration/imaging"
	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func TestTurnsComposeAndMatchTheReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src := imagetest.AnyPicture(t, "picture")
		quarters := rapid.IntRange(-4, 4).Draw(t, "quarters")
		if !imagetest.SamePixels(pixel.Clockwise(quarters).Apply(src), ops.Rotate(src, -90*float64(quarters), nil)) || !imagetest.SamePixels(pixel.MirrorX.Apply(src), ops.FlipH(src)) {
			t.Fatal("the turn is another")
		}
		a, b := pixel.Turn(rapid.IntRange(0, 7).Draw(t, "first")), pixel.Turn(rapid.IntRange(0, 7).Draw(t, "second"))
		if !imagetest.SamePixels(pixel.Turned(pixel.Turned(src, a), b), b.Apply(a.Apply(src))) {
			t.Fatal("two turns put off differ from two turns made")
		}
	})
}

func TestStepsAreTakenOnceAndLeaveTheStoredPixelsAlone(t *testing.T) {
	stored := pixel.Filled(image.Pt(2, 2), imagetest.RGB(1, 1, 1))
	img := pixel.Steps{Recolor: func(img *image.NRGBA) { img.Pix[0]++ }}.After(stored)
	pixel.ToNRGBA(img)
	imagetest.WantColor(t, pixel.Turned(img, pixel.Transpose), 0, 0, imagetest.RGB(2, 1, 1), 0)
	imagetest.WantColor(t, stored, 0, 0, imagetest.RGB(1, 1, 1), 0)
}
