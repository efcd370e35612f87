package imagegen

import (
	"image"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestMaximumSizesOnlyShrink(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 9000)
		got := image.Pt(side.Draw(t, "width"), side.Draw(t, "height"))
		shape := Shape{MaxWidth: side.Draw(t, "max width"), MaxHeight: side.Draw(t, "max height")}
		size := Framing{Shape: shape}.sizeFor(got)
		within := size.X >= 1 && size.Y >= 1 && size.X <= min(got.X, shape.MaxWidth) && size.Y <= min(got.Y, shape.MaxHeight)
		if touches := size == got || size.X == shape.MaxWidth || size.Y == shape.MaxHeight; !within || !touches {
			t.Fatalf("%v became %v", got, size)
		}
	})
}

func TestCroppingKeepsTheRatioAndNeverEnlarges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(100, 9000)
		got, ratio := image.Pt(side.Draw(t, "width"), side.Draw(t, "height")), rapid.Float64Range(0.1, 10).Draw(t, "ratio")
		size := Framing{CropTo: ratio}.sizeFor(got)
		nearest := math.Abs(float64(size.X)-float64(size.Y)*ratio) <= max(1, ratio)
		if size.X > got.X || size.Y > got.Y || size.X != got.X && size.Y != got.Y || !nearest {
			t.Fatalf("%v became %v", got, size)
		}
	})
}
