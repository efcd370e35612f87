package edit_test

import (
	"image"
	"image/color"
	"slices"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

func TestCompareImages(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("blank.png", enginetest.BoxOn(100, 80, color.White, image.Rectangle{}, color.White))
	r.WritePicture("tall.png", enginetest.BoxOn(100, 100, color.White, image.Rectangle{}, color.White))
	for _, name := range []string{"button.png", "button.jpg"} {
		r.WritePicture(name, enginetest.BoxOn(100, 80, color.White, image.Rect(11, 21, 51, 41), enginetest.Red()))
	}
	compare := func(before, after, marked string) *edit.Comparison {
		return mustRun(r, r.CompareImages, edit.CompareImagesRequest{Images: []string{before, after}, Options: enginetest.SavedAs(marked)})
	}
	if c := compare("button.png", "button.jpg", ""); c.ChangedPercent != 0 || c.Identical || c.Regions == nil || len(c.Images) > 0 {
		t.Errorf("a JPEG of the same: %+v", c)
	}
	if c := compare("blank.png", "button.png", "marked.png"); c.ChangedPercent != 10 || !slices.Equal(c.Regions, []edit.Box{{Left: 11, Top: 21, Width: 40, Height: 20}}) {
		t.Errorf("a new button: %+v", c)
	}
	r.WantPicture("marked.png", imaging.PNG, 100, 80)
	r.WantPixel("marked.png", 10, 30, color.NRGBA{R: 225, G: 20, B: 60, A: 255})

	c := compare("blank.png", "tall.png", "")
	if r.WantWarning(c.Report, "100×80 and 100×100"); !c.SizesDiffer || c.ChangedPercent != 20 {
		t.Errorf("a taller page: %+v", c)
	}
	req := edit.CompareImagesRequest{Images: []string{"blank.png", "tall.png"}, Options: enginetest.SavedAs("tall.png")}
	r.WantError(enginetest.ErrorOf(r.CompareImages(t.Context(), call.Caller{}, req)), call.InvalidInput, "being compared")
}
