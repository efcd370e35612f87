package edit_test

import (
	"image/color"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

func TestVectorArtIsDrawnAtTheSizeNeeded(t *testing.T) {
	r := enginetest.New(t)
	// Each is red on the left and white on the right, in a square of 4.
	const halves = `<path d="M0 0h2v4H0z" fill="#c80000"/><path d="M2 0h2v4H2z" fill="#fff"/>`
	r.Write("art/logo.svg", []byte(`<svg viewBox="0 0 4 4">`+halves+`</svg>`))
	r.Write("margin.svg", []byte(`<svg viewBox="-2 -2 8 8">`+halves+`</svg>`))
	r.WritePicture("base.png", enginetest.Gradient(200, 200))
	ctx, by, to, wide := t.Context(), call.Caller{}, enginetest.SavedAs, &edit.Resize{Width: 200}
	transform := func(source, name string, operations edit.Transform) {
		r.Must(r.TransformImage(ctx, by, edit.TransformImageRequest{InputPath: source, Operations: operations, Options: to(name)}))
	}
	transform("art/logo.svg", "resized.png", edit.Transform{Resize: wide})
	transform("margin.svg", "cropped.png", edit.Transform{Crop: &edit.Box{Left: 2, Top: 2, Width: 4, Height: 4}, Resize: wide})
	transform("margin.svg", "trimmed.png", edit.Transform{Trim: true, Resize: wide})
	r.Check(enginetest.ErrorOf(r.ConvertImage(ctx, by, edit.ConvertImageRequest{InputPath: "art/logo.svg", Sizes: []int{200}, Options: to("icon.png")})))
	r.Check(enginetest.ErrorOf(r.ConvertImage(ctx, by, edit.ConvertImageRequest{InputPath: "art/logo.svg", Widths: []int{200}, Options: to("set.png")})))
	r.Must(r.CompositeImages(ctx, by, edit.CompositeImagesRequest{BaseImage: "base.png", Overlays: []edit.Overlay{{Input: "art/logo.svg", Width: 200}}, Options: to("card.png")}))
	r.Must(r.BatchProcess(ctx, by, edit.BatchProcessRequest{InputPaths: []string{"art"}, OutputDir: "out", Operations: edit.BatchOperations{Resize: wide}}))
	inPlace := edit.TransformImageRequest{InputPath: "margin.svg", Operations: edit.Transform{Flip: true}, Options: to("margin.svg")}
	r.WantError(enginetest.ErrorOf(r.TransformImage(ctx, by, inPlace)), call.InvalidInput, "vector art")

	for _, name := range []string{"resized.png", "cropped.png", "trimmed.png", "icon.png", "set-200.png", "card.png", "out/logo.png"} {
		r.WantPicture(name, imaging.PNG, 200, 200)
		for x, want := range map[int]color.NRGBA{96: enginetest.Red(), 103: enginetest.White()} {
			r.WantPixel(name, x, 100, want)
		}
	}
}
