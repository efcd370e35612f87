package edit_test

import (
	"image"
	"image/color"
	"maps"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

func TestResponsiveSet(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("my, hero.png", enginetest.Gradient(120, 60))
	result := mustRun(r, r.ConvertImage, edit.ConvertImageRequest{
		InputPath: "my, hero.png", Widths: []int{500, 40, 200}, Formats: []string{"PNG,jpeg", ".jpg"}, Options: enginetest.SavedAs("site/"),
	})
	want := map[string]string{
		"png":  "my%2C%20hero-40.png 40w, my%2C%20hero-120.png 120w",
		"jpeg": "my%2C%20hero-40.jpg 40w, my%2C%20hero-120.jpg 120w",
	}
	if !maps.Equal(result.Srcset, want) || len(result.Images) != 4 {
		t.Errorf("got %q for %d files", result.Srcset, len(result.Images))
	}
	r.WantPicture("site/my, hero-40.jpg", imaging.JPEG, 40, 20)
	r.WantPicture("site/my, hero-120.png", imaging.PNG, 120, 60)
	r.WantWarning(result.Report, "never enlarged")
	mustRun(r, r.ConvertImage, edit.ConvertImageRequest{InputPath: "my, hero.png", Widths: []int{40}, OutputDir: "public"})
	r.WantPicture("public/my, hero-40.png", imaging.PNG, 40, 20)
}

func TestAppIcons(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("logo.png", enginetest.BoxOn(40, 20, enginetest.Red(), image.Rectangle{}, color.Black))
	for name, padding := range map[string]float64{"apple-touch-icon.png": 10, "maskable.png": 0.1, "favicon.ico": 10} {
		mustRun(r, r.ConvertImage, edit.ConvertImageRequest{InputPath: "logo.png", Sizes: []int{100}, Padding: padding, Background: "white", Options: enginetest.SavedAs(name)})
		icon, _ := r.Decoded(r.Read(name))
		if box := imaging.ContentBox(icon); box != image.Rect(10, 30, 90, 70) || !imaging.Opaque(icon) {
			t.Errorf("%s has its picture at %v", name, box)
		}
	}
	mustRun(r, r.ConvertImage, edit.ConvertImageRequest{InputPath: "logo.png", Padding: 25, Options: enginetest.SavedAs("padded.png")})
	r.WantPicture("padded.png", imaging.PNG, 60, 40)
	r.WantPixel("padded.png", 9, 20, color.NRGBA{})
}
