package engine

import (
	"image"
	"testing"

	"pgregory.net/rapid"
)

func TestMaximumSizesOnlyShrink(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 9000)
		got := image.Pt(side.Draw(t, "width"), side.Draw(t, "height"))
		shape := Shape{MaxWidth: side.Draw(t, "max width"), MaxHeight: side.Draw(t, "max height")}
		size := shape.sizeFor(got)
		within := size.X >= 1 && size.Y >= 1 && size.X <= min(got.X, shape.MaxWidth) && size.Y <= min(got.Y, shape.MaxHeight)
		if touches := size == got || size.X == shape.MaxWidth || size.Y == shape.MaxHeight; !within || !touches {
			t.Fatalf("%v became %v", got, size)
		}
	})
}
