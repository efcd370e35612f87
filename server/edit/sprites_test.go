package edit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

// writeWalk writes 4×4 frames that grow redder, and returns their names in a shell's order.
func writeWalk(r *enginetest.Rig, count int) (names []string) {
	for i := 1; i <= count; i++ {
		names = append(names, fmt.Sprintf("f/walk-%d.png", i))
		r.WritePicture(names[i-1], enginetest.BoxOn(4, 4, color.Transparent, image.Rect(1, 1, 3, 4), color.NRGBA{R: byte(20 * i), A: 255}))
	}
	slices.Sort(names)
	return names
}

func TestASheetIsInNaturalOrderAndNotItsOwnInput(t *testing.T) {
	r := enginetest.New(t)
	names := writeWalk(r, 12)
	for _, images := range [][]string{{"f"}, {"f"}, {"f/*.png"}, append([]string{"f/sheet.png"}, names...)} {
		sheet := mustRun(r, r.CombineImages, edit.CombineImagesRequest{Images: images, Options: enginetest.SavedAs("f/sheet.png")})
		r.WantPicture("f/sheet.png", imaging.PNG, 48, 4)
		for i, frame := range sheet.Frames {
			if want := (edit.Frame{Source: r.Path(fmt.Sprintf("f/walk-%d.png", i+1)), Box: edit.Box{Left: 4 * i, Width: 4, Height: 4}}); frame != want {
				t.Errorf("of %q: got %+v, want %+v", images, frame, want)
			}
			r.WantPixel("f/sheet.png", frame.Left+1, 1, color.NRGBA{R: byte(20 * (i + 1)), A: 255})
		}
	}
	chosen := []string{"f/sheet.png", "f/walk-3.png", "f/walk-1.png", "f/walk-2.png", "f/walk-1.png"}
	sheet := mustRun(r, r.CombineImages, edit.CombineImagesRequest{Images: chosen, Options: enginetest.SavedAs("f/sheet.png")})
	if !slices.EqualFunc(sheet.Frames, chosen, func(f edit.Frame, name string) bool { return f.Source == r.Path(name) }) {
		t.Errorf("a chosen order became %+v", sheet.Frames)
	}
}

func TestAtlas(t *testing.T) {
	r := enginetest.New(t)
	writeWalk(r, 10)
	req := edit.CombineImagesRequest{Images: []string{"f", "f/walk-1.png"}, Columns: 4, Gap: 1, AtlasPath: "data/walk.json", Options: enginetest.SavedAs("walk.png")}
	mustRun(r, r.CombineImages, req)
	text := r.Read(mustRun(r, r.CombineImages, req).AtlasPath) // its own atlas is replaced
	var atlas struct {
		Frames map[string]struct{ Frame struct{ X, Y, W, H int } }
		Meta   struct{ Image string }
	}
	r.Check(json.Unmarshal(text, &atlas))
	if frame := atlas.Frames["walk-6.png"].Frame; len(atlas.Frames) != 11 || atlas.Meta.Image != "../walk.png" || fmt.Sprint(frame) != "{5 5 4 4}" ||
		bytes.Index(text, []byte("walk-10")) < bytes.Index(text, []byte("walk-9")) {
		t.Errorf("got %s", text)
	}
	r.Write("package.json", []byte(`{"name": "game"}`))
	req.AtlasPath = "package.json"
	r.WantError(enginetest.ErrorOf(r.CombineImages(t.Context(), call.Caller{}, req)), call.FileWriteError, "never replaced", "atlas_path")
}

func TestAnimation(t *testing.T) {
	r := enginetest.New(t)
	writeWalk(r, 3)
	req := edit.CombineImagesRequest{Images: []string{"f"}, FrameMS: 120, Options: enginetest.SavedAs("f/walk")}
	mustRun(r, r.CombineImages, req)
	mustRun(r, r.CombineImages, req)
	read, err := gif.DecodeAll(bytes.NewReader(r.Read("f/walk.gif")))
	if err != nil || !slices.Equal(read.Delay, []int{12, 12, 12}) || read.Image[2].At(1, 1) != (color.RGBA{R: 60, A: 255}) || read.Image[2].At(0, 0) != (color.RGBA{}) {
		t.Errorf("got %+v, %v", read, err)
	}
	req.OutputPath = "walk.png"
	r.WantError(enginetest.ErrorOf(r.CombineImages(t.Context(), call.Caller{}, req)), call.InvalidInput, ".gif")
	for _, req := range []edit.CombineImagesRequest{{Columns: 2}, {Gap: 1}, {Direction: "vertical"}} {
		req.Images, req.FrameMS = []string{"f"}, 120
		r.WantError(enginetest.ErrorOf(r.CombineImages(t.Context(), call.Caller{}, req)), call.InvalidInput, "direction, columns or gap")
	}
}

func TestSliceTrimAndEnlarge(t *testing.T) {
	r := enginetest.New(t)
	writeWalk(r, 5)
	mustRun(r, r.CombineImages, edit.CombineImagesRequest{Images: []string{"f"}, Columns: 3, Options: enginetest.SavedAs("sheet.png")})
	ops := edit.Transform{Slice: &edit.Slice{Columns: 3, Rows: 2}}
	if cells := mustRun(r, r.TransformImage, edit.TransformImageRequest{InputPath: "sheet.png", Operations: ops}).Images; len(cells) != 6 || cells[5].Width != 4 {
		t.Errorf("got %+v", cells)
	}
	ops.Trim, ops.Resize = true, &edit.Resize{Width: 8, Pixelated: true}
	result := mustRun(r, r.TransformImage, edit.TransformImageRequest{InputPath: "sheet.png", Operations: ops, Options: enginetest.SavedAs("cell.png")})
	r.WantWarning(result.Report, "1 of the 6 cells")
	r.WantPicture("cell-5.png", imaging.PNG, 8, 12)
	r.WantPixel("cell-5.png", 0, 0, color.NRGBA{R: 100, A: 255})

	batch := edit.BatchOperations{Trim: true, Resize: &edit.Resize{Height: 6, Pixelated: true}}
	file := mustRun(r, r.BatchProcess, edit.BatchProcessRequest{InputPath: "f", OutputDir: "big", Operations: batch}).Images[1]
	if filepath.Base(file.Path) != "walk-2.png" || file.Width != 4 {
		t.Errorf("got %+v", file)
	}
	if box := mustRun(r, r.ValidateImage, edit.ValidateImageRequest{Path: "sheet.png"}).ContentBox; *box != (edit.Box{Left: 1, Top: 1, Width: 10, Height: 7}) {
		t.Errorf("the content is at %+v", box)
	}
}
