package input

import (
	"image"
	"testing"

	"pgregory.net/rapid"
)

func TestPartsCoverAPictureAndOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 65_500)
		size := image.Pt(side.Draw(t, "width"), side.Draw(t, "height"))
		parts := split(size, rapid.SampledFrom([]int{0, 256, 2048, 8000}).Draw(t, "edge"))
		var covered image.Rectangle
		for i, part := range parts {
			if shared := covered.Intersect(part); i > 0 && min(part.Dx(), part.Dy())*max(part.Dx(), part.Dy()) > 12*shared.Dx()*shared.Dy() {
				t.Fatalf("%v shares only %v", part, shared)
			}
			covered = covered.Union(part)
		}
		if covered != (image.Rectangle{Max: size}) {
			t.Fatalf("%v is covered", covered)
		}
	})
}

func TestOnlyLongPicturesAreSplit(t *testing.T) {
	for size, want := range map[image.Point]int{
		{4032, 3024}: 1, {1206, 2622}: 1, {3440, 1440}: 1, {2400, 100}: 1, {1280, 16_000}: 9, {16_000, 1280}: 9, {2560, 32_000}: 10,
	} {
		if got := len(split(size, 2048)); got != want {
			t.Errorf("%v is in %d parts, want %d", size, got, want)
		}
	}
}
