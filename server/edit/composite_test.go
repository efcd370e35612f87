package edit_test

import (
	"image"
	"image/color"
	"testing"

	"golang.org/x/image/font/gofont/goitalic"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

// covered returns the part of a plain 300×200 base that an overlay changes.
func covered(r *enginetest.Rig, paper color.Color, o edit.Overlay) (image.Rectangle, []string) {
	r.WritePicture("base.png", enginetest.BoxOn(300, 200, paper, image.Rectangle{}, paper))
	result := mustRun(r, r.CompositeImages, edit.CompositeImagesRequest{BaseImage: "base.png", Overlays: []edit.Overlay{o}, Options: enginetest.SavedAs("card.png")})
	img, _ := r.Decoded(r.Read("card.png"))
	return imaging.ContentBox(img), result.Warnings
}

func TestBoxesAndScaledInputsLandExactly(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("logo.png", enginetest.BoxOn(100, 50, color.Black, image.Rectangle{}, color.Black))
	for want, o := range map[image.Rectangle]edit.Overlay{
		image.Rect(250, 170, 290, 190): {Input: "logo.png", Width: 40, Gravity: "southeast", Margin: new(10)},
		image.Rect(130, 5, 170, 25):    {Input: "logo.png", Width: 200, Height: 20, Gravity: "north", Margin: new(5)},
		image.Rect(7, 9, 37, 21):       {Color: "red", Left: new(7), Top: new(9), Width: 30, Height: 12},
		image.Rect(0, 0, 8, 8):         {Color: "red", Size: 8, Gravity: "northwest"},
		image.Rect(4, 156, 296, 196):   {Color: "#0008", Height: 40, Gravity: "south", Margin: new(4)},
	} {
		if got, warnings := covered(r, color.White, o); got != want || len(warnings) > 0 {
			t.Errorf("%+v covers %v, want %v; %q", o, got, want, warnings)
		}
	}
}

func TestTextStaysWhereItIsPut(t *testing.T) {
	r := enginetest.New(t)
	r.Write("fonts/Brand.TTF", goitalic.TTF)
	const title = "A title long enough to wrap onto further lines"
	for within, o := range map[image.Rectangle]edit.Overlay{
		image.Rect(5, 5, 295, 195):     {Text: title + title + title + title + title + title + title + title},
		image.Rect(20, 30, 140, 130):   {Text: title, Size: 16, Width: 120, Left: new(20), Top: new(30), Font: "bold"},
		image.Rect(20, 30, 220, 70):    {Text: title, Width: 200, Height: 40, Left: new(20), Top: new(30)},
		image.Rect(200, 150, 292, 190): {Text: "Beta", Size: 24, Gravity: "southeast", Margin: new(10), Font: "fonts/Brand.TTF"},
		image.Rect(0, 0, 90, 50):       {Text: "New", Size: 24, Gravity: "northwest", Background: "crimson"},
	} {
		for _, paper := range []color.Color{color.White, color.Black} { // the ink suits either
			if got, warnings := covered(r, paper, o); !got.In(within) || 2*got.Dx() < within.Dx() || len(warnings) > 0 {
				t.Errorf("%+v covers %v, want most of %v; %q", o, got, within, warnings)
			}
		}
	}
}

func TestOverlayMistakes(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", enginetest.RedOnWhite())
	for cause, o := range map[string]edit.Overlay{
		"U+10FFFD":           {Text: "a\U0010fffd"},
		"no font named":      {Text: "a", Font: "No Such Family"},
		"cannot be read as":  {Text: "a", Font: "./a.png"},
		"two overlays":       {Text: "a", Input: "a.png"},
		"with width":         {Input: "a.png", Size: 20},
		"for a filled box":   {Color: "red"},
		"size must be from":  {Text: "a", Size: -3},
		"is not a colour":    {Text: "a", Color: "reddish"},
		"must be from 0 to ": {Input: "a.png", Width: -1},
	} {
		req := edit.CompositeImagesRequest{BaseImage: "a.png", Overlays: []edit.Overlay{{Input: "a.png"}, o}}
		r.WantError(enginetest.ErrorOf(r.CompositeImages(t.Context(), call.Caller{}, req)), call.InvalidInput, "overlay 2", cause)
	}
}

func TestAlignMovesLinesWithinTheirBox(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("base.png", enginetest.BoxOn(300, 60, color.White, image.Rectangle{}, color.Black))
	for third, align := range []string{"left", "center", "right"} {
		mustRun(r, r.CompositeImages, edit.CompositeImagesRequest{
			BaseImage: "base.png", Overlays: []edit.Overlay{{Text: "Hi", Size: 20, Width: 300, Align: align}}, Options: enginetest.SavedAs("out.png"),
		})
		if card, _ := r.Decoded(r.Read("out.png")); imaging.ContentBox(card).Min.X/100 != third {
			t.Errorf("%s put the text at %v", align, imaging.ContentBox(card))
		}
	}
}
