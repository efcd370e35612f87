package imagegen_test

import (
	"image"
	"image/color"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/imagegen"
)

func editOf(input, output string) imagegen.Request {
	req := enginetest.ImageAt(output)
	req.InputImages = []string{input}
	return req
}

func lastSent(r *enginetest.Rig) simulator.Call { return r.API.Calls()[len(r.API.Calls())-1] }

func answerWith(r *enginetest.Rig, img image.Image) {
	r.API.Always(simulator.Behaviour{Images: [][]byte{r.Encoded(img, imaging.PNG)}})
}

func sprite(fill color.Color) image.Image {
	return enginetest.BoxOn(60, 60, color.Transparent, image.Rect(20, 20, 40, 40), fill)
}

func TestAnEditKeepsItsProportions(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("hero.png", enginetest.Gradient(240, 100))
	answerWith(r, enginetest.Gradient(198, 84))
	for shape, want := range map[imagegen.Shape]image.Point{
		{}:                    {198, 83},
		{AspectRatio: "auto"}: {198, 83},
		{Width: 120}:          {120, 50},
		{MaxHeight: 20}:       {48, 20},
	} {
		req := editOf("hero.png", "new.png")
		req.Shape = shape
		result := r.MustDraw(req)
		r.WantPicture("new.png", imaging.PNG, want.X, want.Y)
		if sent := lastSent(r); sent.AspectRatio != "21:9" || len(result.Warnings) > 0 {
			t.Errorf("%+v asked for %q, and warned %q", shape, sent.AspectRatio, result.Warnings)
		}
	}

	both := editOf("hero.png", "new.png")
	both.InputImages = append(both.InputImages, "hero.png")
	if r.MustDraw(both); lastSent(r).AspectRatio != "" {
		t.Error("several inputs have no proportions to keep")
	}
}

func TestAnEditInPlaceKeepsItsSizeAndPaysForIt(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("style.png", enginetest.Gradient(10, 10))
	for _, c := range []struct {
		shape imagegen.Shape
		asked string
		want  image.Point
	}{
		{imagegen.Shape{}, "2K", image.Pt(1500, 1000)},
		{imagegen.Shape{ImageSize: "1K", AspectRatio: "3:2"}, "1K", image.Pt(1500, 1000)},
		{imagegen.Shape{MaxWidth: 600}, "1K", image.Pt(600, 400)},
		{imagegen.Shape{AspectRatio: "1:1"}, "2K", image.Pt(1225, 1225)},
	} {
		r.WritePicture("a.jpg", enginetest.Gradient(1500, 1000))
		req := editOf("style.png", "a.jpg")
		req.InputImages, req.Shape = append(req.InputImages, "a.jpg"), c.shape
		r.MustDraw(req)
		if r.WantPicture("a.jpg", imaging.JPEG, c.want.X, c.want.Y); lastSent(r).ImageSize != c.asked {
			t.Errorf("%+v asked for %q", c.shape, lastSent(r).ImageSize)
		}
	}
	if inPlace, beside := r.EstimateOf(editOf("a.jpg", "a.jpg")), r.EstimateOf(editOf("a.jpg", "b.jpg")); inPlace <= beside {
		t.Errorf("in place costs %v, and beside it %v", inPlace, beside)
	}
}

func TestTransparencyIsKeptInPlaceAndMissedElsewhere(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", sprite(enginetest.Red()))
	r.WantWarning(r.MustDraw(editOf("a.png", "b.png")).Report, "transparency is not kept")

	// The subject has grown, and its new outline counts.
	answerWith(r, enginetest.BoxOn(60, 60, color.NRGBA{G: 255, A: 255}, image.Rect(10, 10, 50, 50), enginetest.Red()))
	r.MustDraw(editOf("a.png", "a.png"))
	r.WantPixel("a.png", 2, 2, color.NRGBA{})
	r.WantPixel("a.png", 15, 15, enginetest.Red())

	answerWith(r, enginetest.Gradient(60, 60))
	result := r.MustDraw(editOf("a.png", "a.png"))
	if r.WantWarning(result.Report, "keeps its old outline"); *result.Images[0].TransparentPercent < 50 {
		t.Errorf("saved %+v", result.Images[0])
	}
}

func TestRoundedCornersAreKeptWithoutAKey(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", enginetest.BoxOn(60, 60, enginetest.White(), image.Rect(0, 0, 4, 4), color.Transparent))
	answerWith(r, enginetest.BoxOn(60, 60, enginetest.Red(), image.Rectangle{}, enginetest.Red()))
	r.MustDraw(editOf("a.png", "a.png"))
	r.WantPixel("a.png", 59, 59, enginetest.Red())
	img, _ := r.Decoded(r.Read("a.png"))
	if _, _, _, alpha := img.At(1, 1).RGBA(); alpha != 0 || strings.Contains(lastSent(r).Prompt, "flat") {
		t.Errorf("the corner's alpha is %d after %q", alpha, lastSent(r).Prompt)
	}
}

func TestTheKeyAvoidsTheColoursOfReferences(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("slime.png", sprite(color.NRGBA{R: 20, G: 200, B: 20, A: 255}))
	r.WritePicture("pig.png", sprite(color.NRGBA{R: 250, G: 120, B: 200, A: 255}))
	for key, references := range map[string][]string{"#00FF00": {"pig.png"}, "#FF00FF": {"slime.png"}, "#0000FF": {"slime.png", "pig.png"}} {
		r.MustDraw(imagegen.Request{Prompt: "the same, jumping", InputImages: references, Transparent: true})
		if !strings.Contains(lastSent(r).Prompt, key) {
			t.Errorf("for %s it sent %q", references, lastSent(r).Prompt)
		}
	}
}

func TestAMaskedEditIsCroppedAndNeverStretched(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("wide.png", enginetest.Gradient(120, 40))
	r.WritePicture("all.png", enginetest.BoxOn(120, 40, color.White, image.Rectangle{}, color.White))
	answerWith(r, enginetest.BoxOn(120, 120, enginetest.White(), image.Rect(45, 45, 75, 75), enginetest.Red()))
	req := editOf("wide.png", "out.png")
	req.Mask = "all.png"
	r.WantWarning(r.MustDraw(req).Report, "cropped")
	r.WantPixel("out.png", 60, 6, enginetest.Red())
	r.WantPixel("out.png", 60, 3, enginetest.White())
	if lastSent(r).AspectRatio != "21:9" {
		t.Errorf("asked for %q", lastSent(r).AspectRatio)
	}
}

// The simulator refuses a native mask outside the documented limits.
func TestANativeMaskIsWithinItsLimits(t *testing.T) {
	r := enginetest.New(t)
	for _, size := range []image.Point{{400, 300}, {2600, 1700}, {900, 30}} {
		r.WritePicture("a.png", enginetest.BoxOn(size.X, size.Y, color.Transparent, image.Rectangle{Max: size.Div(2)}, enginetest.Red()))
		r.WritePicture("soft.png", enginetest.Gradient(size.X/10, size.Y/10))
		answerWith(r, enginetest.Gradient(size.X/10, size.Y/10))
		req := editOf("a.png", "out.png")
		req.Mask, req.Model, req.ImageSize = "soft.png", layeredModel, "4K"
		r.WantWarning(r.MustDraw(req).Report, "takes no image_size")
		r.WantPicture("out.png", imaging.PNG, size.X, size.Y)
	}
}

func TestAMaskKeepsAClearGroundClear(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", sprite(enginetest.Red()))
	r.WritePicture("top.png", enginetest.BoxOn(60, 60, color.Black, image.Rect(0, 0, 60, 20), color.White))
	answerWith(r, enginetest.BoxOn(60, 60, color.NRGBA{G: 255, A: 255}, image.Rect(20, 8, 40, 40), enginetest.Red()))
	req := editOf("a.png", "a.png")
	req.Mask = "top.png"
	r.MustDraw(req)
	r.WantPixel("a.png", 5, 5, color.NRGBA{})
	r.WantPixel("a.png", 30, 15, enginetest.Red())
}

func TestALargerSizeWithoutAPromptEnlarges(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", enginetest.Gradient(90, 60))
	req := editOf("a.png", "big.png")
	req.Prompt, req.ImageSize = "", "4K"
	if r.MustDraw(req); !strings.Contains(lastSent(r).Prompt, "reproduce it exactly") || lastSent(r).AspectRatio != "3:2" {
		t.Errorf("sent %q at %s", lastSent(r).Prompt, lastSent(r).AspectRatio)
	}
	req.Model, req.OutputPath = layeredModel, "a.png"
	if file := r.MustDraw(req).Images[0]; lastSent(r).Task != "UPSCALE" || file.Width <= 90 {
		t.Errorf("the task %q gave %+v", lastSent(r).Task, file)
	}
	req.ImageSize = ""
	if r.MustDraw(req); !strings.Contains(lastSent(r).Prompt, "in the style") {
		t.Errorf("without a size it sent %q", lastSent(r).Prompt)
	}
}

func TestShapesAsAgentsGuessThem(t *testing.T) {
	r := enginetest.New(t)
	answerWith(r, enginetest.Gradient(191, 107))
	for shape, want := range map[imagegen.Shape]image.Point{
		{AspectRatio: "1.91:1"}:                  {191, 100},
		{ImageSize: "64x36"}:                     {64, 36},
		{AspectRatio: "16×9", ImageSize: "Auto"}: {191, 107},
	} {
		r.MustDraw(imagegen.Request{Prompt: "a card", Shape: shape, Options: enginetest.SavedAs("a.png")})
		if r.WantPicture("a.png", imaging.PNG, want.X, want.Y); lastSent(r).AspectRatio != "16:9" {
			t.Errorf("%+v asked for %q", shape, lastSent(r).AspectRatio)
		}
	}
	for cause, shape := range map[string]imagegen.Shape{"contradicts": {ImageSize: "64x36", Width: 10}, "must look like 2K": {ImageSize: "large"}} {
		r.WantError(enginetest.ErrorOf(r.Draw(imagegen.Request{Prompt: "a card", Shape: shape})), call.InvalidInput, cause)
	}
}

func TestHalfAPictureIsAnErrorWithItsBill(t *testing.T) {
	r := enginetest.New(t)
	whole := r.Encoded(enginetest.Gradient(64, 64), imaging.PNG)
	r.API.Always(simulator.Behaviour{Images: [][]byte{whole[:len(whole)/2]}})
	_, err := r.Draw(enginetest.ImageAt("a.png"))
	if err == nil || call.AsError(err).Bill == nil || len(r.Rescued()) != 1 {
		t.Errorf("got %v, and rescued %v", err, r.Rescued())
	}
}
