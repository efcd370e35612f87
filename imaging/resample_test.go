package imaging

import (
	"image"
	"testing"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func TestShrinkingBeforeTurningGivesTheSamePicture(t *testing.T) {
	stored := imagetest.Scene(301, 200)
	for turn := range pixel.Turn(8) {
		recolored := 0
		steps := pixel.Steps{Turn: turn, Recolor: func(img *image.NRGBA) { recolored += len(img.Pix) / 4 }}
		imagetest.WantAlike(t, Cover(steps.After(stored), 40, 30), Cover(turn.Apply(stored), 40, 30), 42)
		if recolored != 40*30 {
			t.Errorf("turn %d converted %d pixels", turn, recolored)
		}
	}
}

func TestPlanesShrinkAsTheirPixelsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ratio := image.YCbCrSubsampleRatio(rapid.IntRange(0, int(image.YCbCrSubsampleRatio410)).Draw(t, "ratio"))
		corner := image.Pt(rapid.IntRange(0, 5).Draw(t, "left"), rapid.IntRange(0, 5).Draw(t, "top"))
		size := image.Pt(rapid.IntRange(2, 90).Draw(t, "width"), rapid.IntRange(2, 90).Draw(t, "height"))
		whole := image.NewYCbCr(image.Rectangle{Max: corner.Add(size)}, ratio)
		for y := range whole.Rect.Dy() {
			for x := range whole.Rect.Dx() {
				whole.Y[whole.YOffset(x, y)] = byte(110 + (x*7+y*13)%32)
				whole.Cb[whole.COffset(x, y)], whole.Cr[whole.COffset(x, y)] = byte(100+x/2), byte(150-y/2)
			}
		}
		planes := whole.SubImage(image.Rectangle{Min: corner, Max: whole.Rect.Max})
		width, height := rapid.IntRange(1, size.X-1).Draw(t, "new width"), rapid.IntRange(1, size.Y-1).Draw(t, "new height")
		got, want := pixel.ToNRGBA(Cover(planes, width, height)), pixel.ToNRGBA(Cover(pixel.ToNRGBA(planes), width, height))
		for i, v := range got.Pix {
			if difference := int(v) - int(want.Pix[i]); max(difference, -difference) > 6 {
				t.Fatalf("byte %d is %d, want %d", i, v, want.Pix[i])
			}
		}
	})
}
