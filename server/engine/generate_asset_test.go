package engine

import (
	"bytes"
	"image"
	"image/color"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

// layeredModel has transparency and masks of its own.
const layeredModel = "gemini-nano-banana-3"

func TestTransparencyOnAnyModel(t *testing.T) {
	r := newRig(t)
	for i, c := range []struct{ model, prompt, sent string }{
		{"", "a balloon", "#00FF00"}, {"", "a Green balloon", "#FF00FF"}, {layeredModel, "a balloon", `"TRANSPARENT"`},
	} {
		req := GenerateImageRequest{Prompt: c.prompt, Transparent: true, ModelOptions: ModelOptions{Model: c.model}}
		file := r.mustDraw(req).Images[0]
		if body := string(r.api.Calls()[i].Body); !strings.Contains(body, c.sent) || c.model != "" && strings.Contains(body, "flat") {
			t.Errorf("sent %s", body)
		}
		img, _ := r.decoded(r.read(file.Path))
		if measured := imaging.TransparentPercent(img); *file.TransparentPercent != measured || measured < 30 || measured > 95 {
			t.Errorf("%+v: %v%% is transparent, and %v%% was reported", c, measured, *file.TransparentPercent)
		}
		r.wantPixel(file.Path, 0, 0, color.NRGBA{})
	}
}

func TestAPictureThatCameTransparentIsSavedUntouched(t *testing.T) {
	r := newRig(t)
	original := append(r.encoded(boxOn(64, 64, color.Transparent, image.Rect(0, 0, 32, 32), solidRed), imaging.PNG), "provenance"...)
	r.api.Always(simulator.Behaviour{Images: [][]byte{original}})
	file := r.mustDraw(GenerateImageRequest{Prompt: "a balloon", Transparent: true}).Images[0]
	if !bytes.Equal(r.read(file.Path), original) || *file.TransparentPercent != 75 {
		t.Errorf("saved %+v", file)
	}
}

func TestAPictureThatCannotBeCutOutIsKeptWhole(t *testing.T) {
	r := newRig(t)
	for _, img := range []image.Image{gradient(64, 64), boxOn(64, 64, color.NRGBA{G: 255, A: 255}, image.Rectangle{}, solidRed)} {
		r.api.Always(simulator.Behaviour{Images: [][]byte{r.encoded(img, imaging.JPEG)}})
		result := r.mustDraw(GenerateImageRequest{Prompt: "a balloon", Transparent: true})
		if r.wantWarning(result.Report, "without transparency"); *result.Images[0].TransparentPercent != 0 {
			t.Errorf("saved %+v", result.Images[0])
		}
	}
}

func TestAMaskKeepsEveryOtherPixelOnAnyModel(t *testing.T) {
	r := newRig(t)
	base, marked := gradient(90, 70), image.Rect(20, 10, 50, 40)
	r.writePicture("mask.png", boxOn(90, 70, color.Black, marked, color.White))
	r.api.Always(simulator.Behaviour{Images: [][]byte{r.encoded(boxOn(128, 96, solidRed, image.Rectangle{}, solidRed), imaging.PNG)}})
	for i, c := range []struct{ model, role string }{{"", ""}, {layeredModel, "MASK"}} {
		r.writePicture("a.png", base)
		req := imageAt("a.png")
		req.InputImages, req.Mask, req.Model = []string{"a.png"}, "mask.png", c.model
		r.mustDraw(req)
		if sent := r.api.Calls()[i]; len(sent.Media) != 2 || sent.Media[1].Role != c.role || strings.Contains(sent.Prompt, "mask") != (c.role == "") {
			t.Errorf("sent %d pictures and %q", len(sent.Media), sent.Prompt)
		}
		want := gradient(90, 70)
		imaging.Canvas{NRGBA: want}.Draw(boxOn(30, 30, solidRed, image.Rectangle{}, solidRed), imaging.Layer{At: marked.Min, Blend: imaging.Over, Opacity: 1})
		if !bytes.Equal(r.read("a.png"), r.encoded(want, imaging.PNG)) {
			t.Errorf("on %q the edit is not exactly the marked area", c.model)
		}
	}
}

func TestImpossibleAssetsAreRefusedBeforePaying(t *testing.T) {
	r := newRig(t)
	t.Setenv("PATH", t.TempDir())
	r.writePicture("in.png", redOnWhite())
	r.writePicture("square.png", gradient(40, 40))
	r.writePicture("black.png", boxOn(60, 40, color.Black, image.Rectangle{}, color.Black))
	in := []string{"in.png"}
	for cause, req := range map[string]GenerateImageRequest{
		"cannot be transparent": {Transparent: true, OutputOptions: savedAs("a.jpg")},
		"heif-enc":              {OutputOptions: savedAs("a.heic")},
		"16383":                 {Shape: Shape{Width: MaxSide, Height: 10}, OutputOptions: savedAs("a.webp")},
		"first in input_images": {Mask: "in.png"},
		"same proportions":      {InputImages: in, Mask: "square.png"},
		"no white":              {InputImages: in, Mask: "black.png"},
		"cannot be combined":    {InputImages: in, Mask: "in.png", Shape: Shape{Width: 10}},
	} {
		req.Prompt = "a balloon"
		r.wantError(errorOf(r.draw(req)), InvalidInput, cause)
	}
	r.wantRequests(0)
}

func TestEachFormatIsAnOutputAndThenAnInput(t *testing.T) {
	r := newRig(t)
	var inputs []string
	// Package imaging tests the WebAssembly codecs, which take long to compile.
	for _, format := range []imaging.Format{imaging.GIF, imaging.TIFF, imaging.BMP, imaging.ICO, imaging.SVG} {
		req := imageAt("a" + format.Ext())
		req.InputImages = inputs
		r.mustDraw(req)
		r.wantPicture(req.OutputPath, format, 128, 128)
		inputs = append(inputs, req.OutputPath)
	}
	r.mustDraw(GenerateImageRequest{InputImages: inputs})
	for _, medium := range r.api.Calls()[len(inputs)].Media {
		if _, info := r.decoded(medium.Data); medium.MIME != info.Format.MIME() || info.Format != imaging.PNG && info.Format != imaging.JPEG {
			t.Errorf("sent %s as %s", info.Format, medium.MIME)
		}
	}
}

func TestPreviewAndInline(t *testing.T) {
	r := newRig(t)
	req := imageAt("a.png")
	if result := r.mustDraw(req); result.Picture != nil {
		t.Error("a picture came unasked")
	}
	req.Inline = true
	if picture := r.mustDraw(req).Picture; picture.MIME != "image/png" || !bytes.Equal(picture.Data, r.read("a.png")) {
		t.Error("inline is not the file")
	}
	req.Count = 4
	result := r.mustDraw(req)
	r.wantWarning(result.Report, "a preview is attached instead")
	if _, sheet := r.decoded(result.Picture.Data); sheet.Format != imaging.JPEG || sheet.Width != 260 || sheet.Height != 260 {
		t.Errorf("the contact sheet of four is %+v", sheet)
	}
}
