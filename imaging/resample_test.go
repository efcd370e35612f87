package imaging

import (
	"image"
	"testing"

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
