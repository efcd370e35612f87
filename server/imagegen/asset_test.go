package imagegen_test

import (
	"bytes"
	"image"
	"image/color"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

// layeredModel has transparency and masks of its own.
const layeredModel = "gemini-nano-banana-3"

func TestTransparencyOnAnyModel(t *testing.T) {
	r := enginetest.New(t)
	for i, c := range []struct{ model, prompt, sent string }{
		{"", "a balloon", "#00FF00"}, {"", "a Green balloon", "#FF00FF"}, {layeredModel, "a balloon", `"TRANSPARENT"`},
	} {
		req := imagegen.Request{Prompt: c.prompt, Transparent: true, ModelOptions: models.ModelOptions{Model: c.model}}
		file := r.MustDraw(req).Images[0]
		if body := string(r.API.Calls()[i].Body); !strings.Contains(body, c.sent) || c.model != "" && strings.Contains(body, "flat") {
			t.Errorf("sent %s", body)
		}
		img, _ := r.Decoded(r.Read(file.Path))
		if measured := imaging.TransparentPercent(img); *file.TransparentPercent != measured || measured < 30 || measured > 95 {
			t.Errorf("%+v: %v%% is transparent, and %v%% was reported", c, measured, *file.TransparentPercent)
		}
		r.WantPixel(file.Path, 0, 0, color.NRGBA{})
	}
}

func TestAPictureThatCameTransparentIsSavedUntouched(t *testing.T) {
	r := enginetest.New(t)
	original := append(r.Encoded(enginetest.BoxOn(64, 64, color.Transparent, image.Rect(0, 0, 32, 32), enginetest.Red()), imaging.PNG), "provenance"...)
	r.API.Always(simulator.Behaviour{Images: [][]byte{original}})
	file := r.MustDraw(imagegen.Request{Prompt: "a balloon", Transparent: true}).Images[0]
	if !bytes.Equal(r.Read(file.Path), original) || *file.TransparentPercent != 75 {
		t.Errorf("saved %+v", file)
	}
}

func TestAPictureThatCannotBeCutOutIsKeptWhole(t *testing.T) {
	r := enginetest.New(t)
	for _, img := range []image.Image{enginetest.Gradient(64, 64), enginetest.BoxOn(64, 64, color.NRGBA{G: 255, A: 255}, image.Rectangle{}, enginetest.Red())} {
		r.API.Always(simulator.Behaviour{Images: [][]byte{r.Encoded(img, imaging.JPEG)}})
		result := r.MustDraw(imagegen.Request{Prompt: "a balloon", Transparent: true})
		if r.WantWarning(result.Report, "without transparency"); *result.Images[0].TransparentPercent != 0 {
			t.Errorf("saved %+v", result.Images[0])
		}
	}
}

func TestAMaskKeepsEveryOtherPixelOnAnyModel(t *testing.T) {
	r := enginetest.New(t)
	base, marked := enginetest.Gradient(90, 70), image.Rect(20, 10, 50, 40)
	r.WritePicture("mask.png", enginetest.BoxOn(90, 70, color.Black, marked, color.White))
	r.API.Always(simulator.Behaviour{Images: [][]byte{r.Encoded(enginetest.BoxOn(128, 96, enginetest.Red(), image.Rectangle{}, enginetest.Red()), imaging.PNG)}})
	for i, c := range []struct{ model, role string }{{"", ""}, {layeredModel, "MASK"}} {
		r.WritePicture("a.png", base)
		req := enginetest.ImageAt("a.png")
		req.InputImages, req.Mask, req.Model = []string{"a.png"}, "mask.png", c.model
		r.MustDraw(req)
		if sent := r.API.Calls()[i]; len(sent.Media) != 2 || sent.Media[1].Role != c.role || strings.Contains(sent.Prompt, "mask") != (c.role == "") {
			t.Errorf("sent %d pictures and %q", len(sent.Media), sent.Prompt)
		}
		want := enginetest.Gradient(90, 70)
		imaging.Canvas{NRGBA: want}.Draw(enginetest.BoxOn(30, 30, enginetest.Red(), image.Rectangle{}, enginetest.Red()), imaging.Layer{At: marked.Min, Blend: imaging.Over, Opacity: 1})
		if !bytes.Equal(r.Read("a.png"), r.Encoded(want, imaging.PNG)) {
			t.Errorf("on %q the edit is not exactly the marked area", c.model)
		}
	}
}

func TestImpossibleAssetsAreRefusedBeforePaying(t *testing.T) {
	r := enginetest.New(t)
	t.Setenv("PATH", t.TempDir())
	r.WritePicture("in.png", enginetest.RedOnWhite())
	r.WritePicture("square.png", enginetest.Gradient(40, 40))
	r.WritePicture("black.png", enginetest.BoxOn(60, 40, color.Black, image.Rectangle{}, color.Black))
	in := []string{"in.png"}
	for cause, req := range map[string]imagegen.Request{
		"cannot be transparent": {Transparent: true, Options: enginetest.SavedAs("a.jpg")},
		"heif-enc":              {Options: enginetest.SavedAs("a.heic")},
		"16383":                 {Shape: imagegen.Shape{Width: output.MaxSide, Height: 10}, Options: enginetest.SavedAs("a.webp")},
		"first in input_images": {Mask: "in.png"},
		"same proportions":      {InputImages: in, Mask: "square.png"},
		"no white":              {InputImages: in, Mask: "black.png"},
		"cannot be combined":    {InputImages: in, Mask: "in.png", Shape: imagegen.Shape{Width: 10}},
	} {
		req.Prompt = "a balloon"
		r.WantError(enginetest.ErrorOf(r.Draw(req)), call.InvalidInput, cause)
	}
	r.WantRequests(0)
}

func TestEachFormatIsAnOutputAndThenAnInput(t *testing.T) {
	r := enginetest.New(t)
	var inputs []string
	// Package imaging tests the WebAssembly codecs, which take long to compile.
	for _, format := range []imaging.Format{imaging.GIF, imaging.TIFF, imaging.BMP, imaging.ICO, imaging.SVG} {
		req := enginetest.ImageAt("a" + format.Ext())
		req.InputImages = inputs
		r.MustDraw(req)
		r.WantPicture(req.OutputPath, format, 128, 128)
		inputs = append(inputs, req.OutputPath)
	}
	r.MustDraw(imagegen.Request{InputImages: inputs})
	for _, medium := range r.API.Calls()[len(inputs)].Media {
		if _, info := r.Decoded(medium.Data); medium.MIME != info.Format.MIME() || info.Format != imaging.PNG && info.Format != imaging.JPEG {
			t.Errorf("sent %s as %s", info.Format, medium.MIME)
		}
	}
}
