package pixel

import (
	"image"
	"image/color"
	"testing"

	"pgregory.net/rapid"
)

func TestAColorSurvivesVideoPlanes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := image.Pt(rapid.IntRange(1, 70).Draw(t, "width"), rapid.IntRange(1, 70).Draw(t, "height"))
		src := Filled(size, color.NRGBA{rapid.Byte().Draw(t, "red"), rapid.Byte().Draw(t, "green"), rapid.Byte().Draw(t, "blue"), 255})
		planes := ToVideo(src)
		back := Coding{Matrix: MatrixBT601}.ToRGB(&planes.YCbCr, &image.Gray{Pix: planes.A, Stride: planes.AStride})
		for i, v := range back.Pix {
			if difference := int(v) - int(src.Pix[i]); max(difference, -difference) > 2 {
				t.Fatalf("byte %d is %d, want %d", i, v, src.Pix[i])
			}
		}
	})
}
