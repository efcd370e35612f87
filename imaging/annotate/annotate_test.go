package annotate

import (
	"image"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
)

func TestBoxesAreOutlinedAndLabelled(t *testing.T) {
	white := imagetest.RGB(255, 255, 255)
	paper := imaging.BlankCanvas(image.Pt(200, 100), white).NRGBA
	box := image.Rect(40, 50, 120, 80)
	for label, top := range map[string]int{"": 48, "button": 33, "ボタン": 33} {
		marked := Boxes(paper, []Box{{box, label}})
		if got, want := imaging.ContentBox(marked), image.Rect(38, top, 122, 82); got != want {
			t.Errorf("label %q: the marks cover %v, want %v", label, got, want)
		}
		imagetest.WantColor(t, marked, 40, 50, white, 0) // the box itself stays visible
	}
	imagetest.WantColor(t, paper, 38, 60, white, 0)
}
