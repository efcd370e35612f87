package edit_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/color"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/output"
)

// mustRun calls a tool that is expected to succeed.
func mustRun[Request, Result any](r *enginetest.Rig, tool func(context.Context, call.Caller, Request) (Result, error), req Request) Result {
	result, err := tool(context.Background(), call.Caller{}, req)
	r.Check(err)
	return result
}

func TestTransformStepsComeInOrder(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("in.png", enginetest.RedOnWhite())
	ops := edit.Transform{Crop: &edit.Box{Left: 10, Top: 10, Width: 40, Height: 20}, Resize: &edit.Resize{Width: 20}, Rotate: 90, Flip: true}
	r.Must(r.TransformImage(t.Context(), call.Caller{}, edit.TransformImageRequest{InputPath: "in.png", Operations: ops, Options: enginetest.SavedAs("out.png")}))
	r.WantPicture("out.png", imaging.PNG, 10, 20)
	r.WantPixel("out.png", 5, 0, enginetest.White())
	r.WantPixel("out.png", 5, 19, enginetest.Red())
	r.WantStates()
}

func TestTransparencyIsNeverLostInSilence(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("in.jpg", enginetest.Gradient(40, 40))
	turn := edit.TransformImageRequest{InputPath: "in.jpg", Operations: edit.Transform{Rotate: 30}}
	r.WantPixel(r.Must(r.TransformImage(t.Context(), call.Caller{}, turn)).Images[0].Path, 0, 0, color.NRGBA{})
	turn.OutputPath = "out.jpg"
	r.WantWarning(r.Must(r.TransformImage(t.Context(), call.Caller{}, turn)).Report, "put on white")
}

func TestBackgroundGoesBehindEverything(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("in.png", enginetest.BoxOn(40, 20, color.Transparent, image.Rect(0, 0, 4, 4), enginetest.White()))
	for _, ops := range []edit.Transform{{}, {Rotate: 30}, {Resize: &edit.Resize{Width: 40, Height: 40, Fit: "contain"}}} {
		ops.Background = "#c80000"
		file := r.Must(r.TransformImage(t.Context(), call.Caller{}, edit.TransformImageRequest{InputPath: "in.png", Operations: ops})).Images[0]
		r.WantPixel(file.Path, file.Width/2, file.Height/2, enginetest.Red())
		r.WantPixel(file.Path, file.Width-1, 0, enginetest.Red())
	}
}

func TestEditingInPlaceKeepsTheOriginal(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", enginetest.RedOnWhite())
	original := r.Read("a.png")
	darken := edit.AdjustImageRequest{InputPath: "a.png", Adjustments: edit.Adjustments{Brightness: new(0.0)}, Options: enginetest.SavedAs("a.png")}
	if kept := r.Must(r.AdjustImage(t.Context(), call.Caller{}, darken)).Images[0].Replaced; !bytes.Equal(r.Read(kept), original) {
		t.Error("the original was not kept")
	}
	r.WantPixel("a.png", 0, 0, color.NRGBA{A: 255})
}

func TestCompositeAndCombine(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("base.png", enginetest.RedOnWhite())
	r.WritePicture("dot.png", enginetest.BoxOn(4, 4, color.Black, image.Rectangle{}, color.Black))
	result := r.Must(r.CompositeImages(t.Context(), call.Caller{}, edit.CompositeImagesRequest{BaseImage: "base.png", Overlays: []edit.Overlay{
		{Input: "dot.png", Gravity: "SouthEast", Opacity: new(0.2)}, {Input: "dot.png", Left: new(-2), Top: new(0)},
	}, Options: enginetest.SavedAs("over.png")}))
	r.WantPixel("over.png", 56, 36, color.NRGBA{R: 204, G: 204, B: 204, A: 255})
	r.WantPixel("over.png", 1, 3, color.NRGBA{A: 255})
	r.WantPixel("over.png", 2, 3, enginetest.White())
	r.WantWarning(result.Report, "cut off")

	mustRun(r, r.CombineImages, edit.CombineImagesRequest{
		Images: []string{"base.png", "dot.png", "dot.png"}, Columns: 2, Gap: 2, Align: "end", Options: enginetest.SavedAs("sheet.png"),
	})
	r.WantPicture("sheet.png", imaging.PNG, 122, 82)
	r.WantPixel("sheet.png", 121, 39, color.NRGBA{A: 255})
	r.WantPixel("sheet.png", 62, 0, color.NRGBA{})
}

func TestConvert(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("in.jpg", enginetest.Gradient(300, 200))
	convert := func(req edit.ConvertImageRequest) *output.ImageResult {
		t.Helper()
		return mustRun(r, r.ConvertImage, req).ImageResult
	}
	convert(edit.ConvertImageRequest{InputPath: "data:image/png;base64," + base64.StdEncoding.EncodeToString(r.Read("in.jpg")), Options: enginetest.SavedAs("same.jpeg")})
	if !bytes.Equal(r.Read("same.jpeg"), r.Read("in.jpg")) {
		t.Error("a JPEG that needed no change was encoded again")
	}
	convert(edit.ConvertImageRequest{InputPath: "in.jpg", Format: "TIF", Options: enginetest.SavedAs("plain")})
	r.WantPicture("plain.tiff", imaging.TIFF, 300, 200)

	r.WantWarning(convert(edit.ConvertImageRequest{InputPath: "in.jpg", Format: "svg"}).Report, "not vector art")

	if set := convert(edit.ConvertImageRequest{InputPath: "in.jpg", Sizes: []int{512, 16, 16}, Options: enginetest.SavedAs("icon.png")}); len(set.Images) != 2 {
		t.Errorf("saved %+v", set.Images)
	}
	r.WantPicture("icon-16.png", imaging.PNG, 16, 16)
	r.WantPicture("icon-512.png", imaging.PNG, 512, 512)
	for _, name := range []string{"favicon.ico", "a.svg"} {
		result := convert(edit.ConvertImageRequest{InputPath: "in.jpg", Options: output.Options{OutputPath: name, Preview: true}})
		if r.WantPicture(name, imaging.Format(name[len(name)-3:]), result.Images[0].Width, result.Images[0].Height); result.Picture == nil {
			t.Errorf("%s has no preview: %q", name, result.Warnings)
		}
	}

	if small := convert(edit.ConvertImageRequest{InputPath: "in.jpg", MaxBytes: 3000}).Images[0]; len(r.Read(small.Path)) > 3000 || small.Quality < 10 {
		t.Errorf("saved %+v", small)
	}
}

func TestMakeTransparent(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("art/a.png", enginetest.RedOnWhite())
	file := r.Must(r.MakeTransparent(t.Context(), call.Caller{}, edit.MakeTransparentRequest{InputPath: "art/a.png"})).Images[0]
	if *file.TransparentPercent != 83.33 || file.BackgroundColor != "#ffffff" {
		t.Errorf("removed %v%% of %s", *file.TransparentPercent, file.BackgroundColor)
	}
	r.WantPixel("art/a_transparent.png", 10, 10, enginetest.Red())
	r.WantWarning(r.Must(r.MakeTransparent(t.Context(), call.Caller{}, edit.MakeTransparentRequest{InputPath: "art/a.png", BackgroundColor: "black"})).Report, "little or none")

	r.Must(r.MakeTransparent(t.Context(), call.Caller{}, edit.MakeTransparentRequest{InputPath: "art/?.png", Options: enginetest.SavedAs("cut")}))
	r.WantPixel("cut/a_transparent.png", 0, 0, color.NRGBA{})

	r.WritePicture("art/b.bmp", enginetest.RedOnWhite())
	r.WritePicture("art/b.png", enginetest.RedOnWhite())
	for range 2 {
		if folder := r.Must(r.MakeTransparent(t.Context(), call.Caller{}, edit.MakeTransparentRequest{InputPath: "art"})); len(folder.Images) != 3 {
			t.Errorf("saved %+v", folder.Images)
		}
	}
	r.WantPixel("art/a_transparent.png", 0, 0, color.NRGBA{})
	r.WantPixel("art/b_transparent.png", 0, 0, color.NRGBA{})
}

func TestLocalMistakesNameTheirCauseAndWriteNothing(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("in.png", enginetest.RedOnWhite())
	r.WritePicture("strip.png", enginetest.Gradient(30_000, 1))
	r.Write("cut.png", r.Read("in.png")[:100])
	r.Write("empty.png", nil)
	r.Write("notes.png", []byte("notes"))
	ctx, by, out := t.Context(), call.Caller{}, enginetest.SavedAs("out/a.png")
	transform := func(in string, ops edit.Transform) error {
		return enginetest.ErrorOf(r.TransformImage(ctx, by, edit.TransformImageRequest{InputPath: in, Operations: ops, Options: out}))
	}
	composite := func(o edit.Overlay) error {
		return enginetest.ErrorOf(r.CompositeImages(ctx, by, edit.CompositeImagesRequest{BaseImage: "in.png", Overlays: []edit.Overlay{o}, Options: out}))
	}
	for cause, err := range map[string]error{
		"cut.png: the file is cut short": composite(edit.Overlay{Input: "cut.png"}),
		"empty.png is empty":             transform("empty.png", edit.Transform{Flip: true}),
		"notes.png: it holds text":       transform("notes.png", edit.Transform{Flip: true}),
		"at least one operation":         transform("in.png", edit.Transform{}),
		"which is 60×40":                 transform("in.png", edit.Transform{Crop: &edit.Box{Left: 50, Width: 11, Height: 1}}),
		"in.png: 60000×40000 pixels":     transform("in.png", edit.Transform{Resize: &edit.Resize{Width: 60_000}}),
		"200 megapixels":                 transform("strip.png", edit.Transform{Rotate: 45}),
		"in.png: webp holds at most":     enginetest.ErrorOf(r.TransformImage(ctx, by, edit.TransformImageRequest{InputPath: "in.png", Operations: edit.Transform{Resize: &edit.Resize{Width: 17_000}}, Options: enginetest.SavedAs("out/a.webp")})),
		"too large: avif holds":          enginetest.ErrorOf(r.CombineImages(ctx, by, edit.CombineImagesRequest{Images: []string{"strip.png", "in.png"}, Options: enginetest.SavedAs("out/a.avif")})),
		"rotate must be":                 transform("in.png", edit.Transform{Rotate: math.NaN()}),
		"wholly outside":                 composite(edit.Overlay{Input: "in.png", Left: new(60)}),
		"blend must be one of":           composite(edit.Overlay{Input: "in.png", Blend: "burn"}),
		"blur must be":                   enginetest.ErrorOf(r.AdjustImage(ctx, by, edit.AdjustImageRequest{InputPath: "in.png", Adjustments: edit.Adjustments{Blur: -1}, Options: out})),
		"the sheet is too large":         enginetest.ErrorOf(r.CombineImages(ctx, by, edit.CombineImagesRequest{Images: slices.Repeat([]string{"strip.png"}, 3), Options: out})),
		"over max_bytes 200":             enginetest.ErrorOf(r.ConvertImage(ctx, by, edit.ConvertImageRequest{InputPath: "in.png", Sizes: []int{1, 400}, MaxBytes: 200, Options: out})),
		"ends in .png":                   enginetest.ErrorOf(r.ConvertImage(ctx, by, edit.ConvertImageRequest{InputPath: "in.png", Format: "webp", Options: out})),
		"from 1 to 256":                  enginetest.ErrorOf(r.ConvertImage(ctx, by, edit.ConvertImageRequest{InputPath: "in.png", Sizes: []int{512}, Options: enginetest.SavedAs("out/a.ico")})),
		"cannot be transparent":          enginetest.ErrorOf(r.MakeTransparent(ctx, by, edit.MakeTransparentRequest{InputPath: "in.png", Options: enginetest.SavedAs("out/a.jpg")})),
		"would be left":                  enginetest.ErrorOf(r.MakeTransparent(ctx, by, edit.MakeTransparentRequest{InputPath: "in.png", Tolerance: new(100.0), Options: out})),
		"no pictures found":              enginetest.ErrorOf(r.BatchProcess(ctx, by, edit.BatchProcessRequest{InputPath: "*.gif", OutputDir: "out"})),
		"cannot hold a slash":            enginetest.ErrorOf(r.BatchProcess(ctx, by, edit.BatchProcessRequest{InputPath: ".", OutputDir: "out", Operations: edit.BatchOperations{Prefix: "../"}})),
	} {
		r.WantError(err, call.InvalidInput, cause)
	}
	if _, err := os.Stat(r.Path("out")); err == nil {
		t.Error("something was written")
	}
}

func TestCombineTakesAGlob(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("cells/a.png", enginetest.Gradient(20, 10))
	r.WritePicture("cells/b.png", enginetest.Gradient(30, 10))
	mustRun(r, r.CombineImages, edit.CombineImagesRequest{Images: []string{"cells/*.png"}, Options: enginetest.SavedAs("sheet.png")})
	r.WantPicture("sheet.png", imaging.PNG, 50, 10)
}

func TestValidateImage(t *testing.T) {
	r := enginetest.New(t)
	whole := r.Encoded(enginetest.Gradient(64, 64), imaging.PNG)
	r.Write("whole.png", whole)
	r.Write("cut.png", whole[:len(whole)/2])
	r.Write("empty.png", nil)
	r.Write("tiny.png", r.Encoded(enginetest.Gradient(9, 64), imaging.PNG))
	for name, want := range map[string][2]bool{
		"whole.png": {true, true}, "cut.png": {true, false}, "empty.png": {true, false}, "tiny.png": {true, false}, "gone.png": {false, false},
	} {
		got, err := r.ValidateImage(t.Context(), call.Caller{}, edit.ValidateImageRequest{Path: name})
		r.Check(err)
		if [2]bool{got.Exists, got.Valid} != want || got.Valid != (got.Reason == "") {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
