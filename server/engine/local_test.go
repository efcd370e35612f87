package engine

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/color"
	"image/draw"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
)

var (
	solidRed   = color.NRGBA{R: 200, A: 255}
	solidWhite = color.NRGBA{R: 255, G: 255, B: 255, A: 255}
)

// boxOn is a picture of one colour with a box of another.
func boxOn(width, height int, background color.Color, box image.Rectangle, fill color.Color) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.NewUniform(background), image.Point{}, draw.Src)
	draw.Draw(img, box, image.NewUniform(fill), image.Point{}, draw.Src)
	return img
}

func redOnWhite() *image.NRGBA {
	return boxOn(60, 40, solidWhite, image.Rect(10, 10, 30, 30), solidRed)
}

func (r *rig) writePicture(name string, img image.Image) {
	r.t.Helper()
	format, _ := imaging.FormatOf(name)
	r.write(name, r.encoded(img, format))
}

func (r *rig) wantPixel(name string, x, y int, want color.NRGBA) {
	r.t.Helper()
	img, _ := r.decoded(r.read(name))
	if got := color.NRGBAModel.Convert(img.At(x, y)); got != want {
		r.t.Errorf("%s is %v at %d,%d, want %v", name, got, x, y, want)
	}
}

func (r *rig) must(result *ImageResult, err error) *ImageResult {
	r.t.Helper()
	r.check(err)
	return result
}

func savedAs(path string) OutputOptions { return OutputOptions{OutputPath: path} }

func TestTransformStepsComeInOrder(t *testing.T) {
	r := newRig(t)
	r.writePicture("in.png", redOnWhite())
	ops := Transform{Crop: &Crop{Left: 10, Top: 10, Width: 40, Height: 20}, Resize: &Resize{Width: 20}, Rotate: 90, Flip: true}
	r.must(r.TransformImage(t.Context(), Caller{}, TransformImageRequest{"in.png", ops, savedAs("out.png")}))
	r.wantPicture("out.png", imaging.PNG, 10, 20)
	r.wantPixel("out.png", 5, 0, solidWhite)
	r.wantPixel("out.png", 5, 19, solidRed)
	r.wantStates()
}

func TestTransparencyIsNeverLostInSilence(t *testing.T) {
	r := newRig(t)
	r.writePicture("in.jpg", gradient(40, 40))
	turn := TransformImageRequest{InputPath: "in.jpg", Operations: Transform{Rotate: 30}}
	r.wantPixel(r.must(r.TransformImage(t.Context(), Caller{}, turn)).Images[0].Path, 0, 0, color.NRGBA{})
	turn.OutputPath = "out.jpg"
	r.wantWarning(r.must(r.TransformImage(t.Context(), Caller{}, turn)).Report, "put on white")
}

func TestBackgroundGoesBehindEverything(t *testing.T) {
	r := newRig(t)
	r.writePicture("in.png", boxOn(40, 20, color.Transparent, image.Rect(0, 0, 4, 4), solidWhite))
	for _, ops := range []Transform{{}, {Rotate: 30}, {Resize: &Resize{Width: 40, Height: 40, Fit: "contain"}}} {
		ops.Background = "#c80000"
		file := r.must(r.TransformImage(t.Context(), Caller{}, TransformImageRequest{InputPath: "in.png", Operations: ops})).Images[0]
		r.wantPixel(file.Path, file.Width/2, file.Height/2, solidRed)
		r.wantPixel(file.Path, file.Width-1, 0, solidRed)
	}
}

func TestEditingInPlaceKeepsTheOriginal(t *testing.T) {
	r := newRig(t)
	r.writePicture("a.png", redOnWhite())
	original := r.read("a.png")
	darken := AdjustImageRequest{"a.png", Adjustments{Brightness: new(0.0)}, savedAs("a.png")}
	if kept := r.must(r.AdjustImage(t.Context(), Caller{}, darken)).Images[0].Replaced; !bytes.Equal(r.read(kept), original) {
		t.Error("the original was not kept")
	}
	r.wantPixel("a.png", 0, 0, color.NRGBA{A: 255})
}

func TestCompositeAndCombine(t *testing.T) {
	r := newRig(t)
	r.writePicture("base.png", redOnWhite())
	r.writePicture("dot.png", boxOn(4, 4, color.Black, image.Rectangle{}, color.Black))
	result := r.must(r.CompositeImages(t.Context(), Caller{}, CompositeImagesRequest{"base.png", []Overlay{
		{Input: "dot.png", Gravity: "SouthEast", Opacity: new(0.2)}, {Input: "dot.png", Left: new(-2), Top: new(0)},
	}, savedAs("over.png")}))
	r.wantPixel("over.png", 56, 36, color.NRGBA{R: 204, G: 204, B: 204, A: 255})
	r.wantPixel("over.png", 1, 3, color.NRGBA{A: 255})
	r.wantPixel("over.png", 2, 3, solidWhite)
	r.wantWarning(result.Report, "cut off")

	r.must(r.CombineImages(t.Context(), Caller{}, CombineImagesRequest{
		Images: []string{"base.png", "dot.png", "dot.png"}, Columns: 2, Gap: 2, Align: "end", OutputOptions: savedAs("sheet.png"),
	}))
	r.wantPicture("sheet.png", imaging.PNG, 122, 82)
	r.wantPixel("sheet.png", 121, 39, color.NRGBA{A: 255})
	r.wantPixel("sheet.png", 62, 0, color.NRGBA{})
}

func TestConvert(t *testing.T) {
	r := newRig(t)
	r.writePicture("in.jpg", gradient(300, 200))
	convert := func(req ConvertImageRequest) *ImageResult {
		t.Helper()
		return r.must(r.ConvertImage(t.Context(), Caller{}, req))
	}
	convert(ConvertImageRequest{InputPath: "data:image/png;base64," + base64.StdEncoding.EncodeToString(r.read("in.jpg")), OutputOptions: savedAs("same.jpeg")})
	if !bytes.Equal(r.read("same.jpeg"), r.read("in.jpg")) {
		t.Error("a JPEG that needed no change was encoded again")
	}
	convert(ConvertImageRequest{InputPath: "in.jpg", Format: "TIF", OutputOptions: savedAs("plain")})
	r.wantPicture("plain.tiff", imaging.TIFF, 300, 200)

	r.wantWarning(convert(ConvertImageRequest{InputPath: "in.jpg", Format: "svg"}).Report, "not vector art")

	if set := convert(ConvertImageRequest{InputPath: "in.jpg", Sizes: []int{512, 16, 16}, OutputOptions: savedAs("icon.png")}); len(set.Images) != 2 {
		t.Errorf("saved %+v", set.Images)
	}
	r.wantPicture("icon-16.png", imaging.PNG, 16, 16)
	r.wantPicture("icon-512.png", imaging.PNG, 512, 512)
	for _, name := range []string{"favicon.ico", "a.svg"} {
		result := convert(ConvertImageRequest{InputPath: "in.jpg", OutputOptions: OutputOptions{OutputPath: name, Preview: true}})
		if r.wantPicture(name, imaging.Format(name[len(name)-3:]), result.Images[0].Width, result.Images[0].Height); result.Picture == nil {
			t.Errorf("%s has no preview: %q", name, result.Warnings)
		}
	}

	if small := convert(ConvertImageRequest{InputPath: "in.jpg", MaxBytes: 3000}).Images[0]; len(r.read(small.Path)) > 3000 || small.Quality < 10 {
		t.Errorf("saved %+v", small)
	}
}

func TestMakeTransparent(t *testing.T) {
	r := newRig(t)
	r.writePicture("art/a.png", redOnWhite())
	file := r.must(r.MakeTransparent(t.Context(), Caller{}, MakeTransparentRequest{InputPath: "art/a.png"})).Images[0]
	if *file.TransparentPercent != 83.33 || file.BackgroundColor != "#ffffff" {
		t.Errorf("removed %v%% of %s", *file.TransparentPercent, file.BackgroundColor)
	}
	r.wantPixel("art/a_transparent.png", 10, 10, solidRed)
	r.wantWarning(r.must(r.MakeTransparent(t.Context(), Caller{}, MakeTransparentRequest{InputPath: "art/a.png", BackgroundColor: "black"})).Report, "little or none")

	r.must(r.MakeTransparent(t.Context(), Caller{}, MakeTransparentRequest{InputPath: "art/?.png", OutputOptions: savedAs("cut")}))
	r.wantPixel("cut/a_transparent.png", 0, 0, color.NRGBA{})

	r.writePicture("art/b.bmp", redOnWhite())
	r.writePicture("art/b.png", redOnWhite())
	for range 2 {
		if folder := r.must(r.MakeTransparent(t.Context(), Caller{}, MakeTransparentRequest{InputPath: "art"})); len(folder.Images) != 3 {
			t.Errorf("saved %+v", folder.Images)
		}
	}
	r.wantPixel("art/a_transparent.png", 0, 0, color.NRGBA{})
	r.wantPixel("art/b_transparent.png", 0, 0, color.NRGBA{})
}

func TestLocalMistakesNameTheirCauseAndWriteNothing(t *testing.T) {
	r := newRig(t)
	r.writePicture("in.png", redOnWhite())
	r.writePicture("strip.png", gradient(30_000, 1))
	r.write("cut.png", r.read("in.png")[:100])
	r.write("empty.png", nil)
	r.write("notes.png", []byte("notes"))
	ctx, by, out := t.Context(), Caller{}, savedAs("out/a.png")
	transform := func(in string, ops Transform) error {
		return errorOf(r.TransformImage(ctx, by, TransformImageRequest{in, ops, out}))
	}
	composite := func(o Overlay) error {
		return errorOf(r.CompositeImages(ctx, by, CompositeImagesRequest{"in.png", []Overlay{o}, out}))
	}
	for cause, err := range map[string]error{
		"cut.png: the file is cut short": composite(Overlay{Input: "cut.png"}),
		"empty.png is empty":             transform("empty.png", Transform{Flip: true}),
		"notes.png: it holds text":       transform("notes.png", Transform{Flip: true}),
		"at least one operation":         transform("in.png", Transform{}),
		"which is 60×40":                 transform("in.png", Transform{Crop: &Crop{Left: 50, Width: 11, Height: 1}}),
		"in.png: 60000×40000 pixels":     transform("in.png", Transform{Resize: &Resize{Width: 60_000}}),
		"200 megapixels":                 transform("strip.png", Transform{Rotate: 45}),
		"in.png: webp holds at most":     errorOf(r.TransformImage(ctx, by, TransformImageRequest{"in.png", Transform{Resize: &Resize{Width: 17_000}}, savedAs("out/a.webp")})),
		"too large: avif holds":          errorOf(r.CombineImages(ctx, by, CombineImagesRequest{Images: []string{"strip.png", "in.png"}, OutputOptions: savedAs("out/a.avif")})),
		"rotate must be":                 transform("in.png", Transform{Rotate: math.NaN()}),
		"wholly outside":                 composite(Overlay{Input: "in.png", Left: new(60)}),
		"blend must be one of":           composite(Overlay{Input: "in.png", Blend: "burn"}),
		"blur must be":                   errorOf(r.AdjustImage(ctx, by, AdjustImageRequest{"in.png", Adjustments{Blur: -1}, out})),
		"the sheet is too large":         errorOf(r.CombineImages(ctx, by, CombineImagesRequest{Images: slices.Repeat([]string{"strip.png"}, 3), OutputOptions: out})),
		"over max_bytes 200":             errorOf(r.ConvertImage(ctx, by, ConvertImageRequest{InputPath: "in.png", Sizes: []int{1, 400}, MaxBytes: 200, OutputOptions: out})),
		"ends in .png":                   errorOf(r.ConvertImage(ctx, by, ConvertImageRequest{InputPath: "in.png", Format: "webp", OutputOptions: out})),
		"from 1 to 256":                  errorOf(r.ConvertImage(ctx, by, ConvertImageRequest{InputPath: "in.png", Sizes: []int{512}, OutputOptions: savedAs("out/a.ico")})),
		"cannot be transparent":          errorOf(r.MakeTransparent(ctx, by, MakeTransparentRequest{InputPath: "in.png", OutputOptions: savedAs("out/a.jpg")})),
		"would be left":                  errorOf(r.MakeTransparent(ctx, by, MakeTransparentRequest{InputPath: "in.png", Tolerance: new(100.0), OutputOptions: out})),
		"no pictures found":              errorOf(r.BatchProcess(ctx, by, BatchProcessRequest{InputPath: "*.gif", OutputDir: "out"})),
		"cannot hold a slash":            errorOf(r.BatchProcess(ctx, by, BatchProcessRequest{InputPath: ".", OutputDir: "out", Operations: BatchOperations{Prefix: "../"}})),
	} {
		r.wantError(err, InvalidInput, cause)
	}
	if _, err := os.Stat(r.path("out")); err == nil {
		t.Error("something was written")
	}
}

func TestBatchGivesEachInputItsOwnResult(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"in [1]/A.JPG", "in [1]/a.png", "in [1]/.hidden.png", "in [1]/deep/a.bmp"} {
		r.writePicture(name, gradient(60, 40))
	}
	r.write("in [1]/cut.png", r.read("in [1]/a.png")[:80])
	r.write("in [1]/notes.txt", []byte("notes"))
	result := r.must(r.BatchProcess(t.Context(), Caller{}, BatchProcessRequest{
		InputPath: "in [1]", InputPaths: []string{"*/**/*.BMP", "in [1]/a.png"}, OutputDir: "out",
		Operations: BatchOperations{Resize: &Resize{Width: 20, Height: 20}, Format: "png", Suffix: "_s"},
	}))
	var pairs []string
	for _, file := range result.Images {
		r.wantPicture(file.Path, imaging.PNG, 20, 20)
		pairs = append(pairs, filepath.Base(file.Source)+" "+filepath.Base(file.Path))
	}
	if want := []string{"A.JPG A_s.png", "a.png a_s-2.png", "a.bmp a_s-3.png"}; !slices.Equal(pairs, want) {
		t.Errorf("made %q, want %q", pairs, want)
	}
	if len(result.Failed) != 1 || result.Failed[0].Source != r.path("in [1]/cut.png") || result.Failed[0].Error.Code != InvalidInput {
		t.Errorf("failed: %+v", result.Failed)
	}
}

func TestTwoPhonePhotosInHEICFillTheLargeLane(t *testing.T) {
	photo := picture{Info: imaging.Info{Format: imaging.HEIC, Width: 4032, Height: 3024}}
	if atOnce := pixelsAtOnce / photo.weight(); atOnce != 2 {
		t.Errorf("%d are decoded at once", atOnce)
	}
}

func TestBatchNamesNeverCollide(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.Map(rapid.StringMatching(`(x/)?[aA](-2|_s)?\.(png|jpg|PNG)`), func(name string) string { return filepath.Join(dir, name) })
		sources := rapid.SliceOfNDistinct(name, 1, 8, rapid.ID).Draw(t, "sources")
		names := naming{
			dir: rapid.SampledFrom([]string{"", dir}).Draw(t, "dir"), suffix: rapid.SampledFrom([]string{"", "_s"}).Draw(t, "suffix"),
			format: rapid.SampledFrom([]imaging.Format{"", imaging.PNG}).Draw(t, "format"),
		}
		paths := names.paths(sources)
		for i, path := range paths {
			for j := range paths {
				if i != j && (files.Identity(path) == files.Identity(paths[j]) || path == sources[j]) {
					t.Fatalf("%q go to %q", sources, paths)
				}
			}
		}
	})
}

func TestACancelledBatchReportsWhatItSaved(t *testing.T) {
	r := newRig(t)
	uri := "data:;base64," + base64.StdEncoding.EncodeToString(r.encoded(gradient(8, 8), imaging.PNG))
	var sources []string
	for range 200 {
		sources = append(sources, "data:x"+files.UniqueName()+uri[len("data:"):])
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := r.must(r.BatchProcess(ctx, Caller{Progress: func(string) { cancel() }}, BatchProcessRequest{InputPaths: sources, OutputDir: "out"}))
	if written, _ := os.ReadDir(r.path("out")); len(written) != len(result.Images) || len(result.Failed) != 200-len(written) || len(written) == 200 {
		t.Errorf("%d files, %d reported and %d failed", len(written), len(result.Images), len(result.Failed))
	}
}

func TestCombineTakesAGlob(t *testing.T) {
	r := newRig(t)
	r.writePicture("cells/a.png", gradient(20, 10))
	r.writePicture("cells/b.png", gradient(30, 10))
	r.must(r.CombineImages(t.Context(), Caller{}, CombineImagesRequest{Images: []string{"cells/*.png"}, OutputOptions: savedAs("sheet.png")}))
	r.wantPicture("sheet.png", imaging.PNG, 50, 10)
}
