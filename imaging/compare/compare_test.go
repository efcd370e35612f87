package compare

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"slices"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// A screen is a small form. Its zero value is the one that the others are compared with.
type screen struct {
	price              string
	paper, ink, button color.NRGBA
	shift              fixed.Int26_6
}

func (s screen) draw(t *testing.T) *image.NRGBA {
	t.Helper()
	parsed, err := opentype.Parse(goregular.TTF)
	if err != nil {
		t.Fatal(err)
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 14, DPI: 72})
	if err != nil {
		t.Fatal(err)
	}
	img := pixel.Filled(image.Pt(200, 160), cmp.Or(s.paper, imagetest.RGB(255, 255, 255)))
	write := func(text string, x, y int, c color.NRGBA) {
		(&font.Drawer{Dst: img, Src: image.NewUniform(c), Face: face, Dot: fixed.P(x, y).Add(fixed.Point26_6{X: s.shift})}).DrawString(text)
	}
	write("Your basket has two items", 10, 20, cmp.Or(s.ink, imagetest.RGB(30, 30, 30)))
	write(cmp.Or(s.price, "$18.00"), 10, 60, imagetest.RGB(0, 0, 0))
	write("remove this", 100, 60, imagetest.RGB(220, 0, 0))
	draw.Draw(img, image.Rect(10, 100, 110, 135), image.NewUniform(cmp.Or(s.button, imagetest.RGB(59, 130, 246))), image.Point{}, draw.Src)
	write("Pay now", 30, 122, imagetest.RGB(255, 255, 255))
	return img
}

func asJPEG(t *testing.T, img image.Image, quality int) image.Image {
	t.Helper()
	var file bytes.Buffer
	if err := jpeg.Encode(&file, img, &jpeg.Options{Quality: quality}); err != nil {
		t.Fatal(err)
	}
	decoded, err := jpeg.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestNoiseIsNoChange(t *testing.T) {
	before := screen{}.draw(t)
	for name, after := range map[string]image.Image{
		"JPEG 90": asJPEG(t, before, 90), "JPEG 60": asJPEG(t, before, 60), "other anti-aliasing": screen{shift: 26}.draw(t),
	} {
		if d := Pictures(before, after); d.Pixels > 0 || d.Identical {
			t.Errorf("%s: identical is %t, and %d pixels changed in %v", name, d.Identical, d.Pixels, d.Regions)
		}
	}
}

func TestSmallChangesAreFound(t *testing.T) {
	before := screen{}.draw(t)
	for name, c := range map[string]struct {
		after  screen
		within image.Rectangle
	}{
		"a digit":          {screen{price: "$13.00"}, image.Rect(22, 44, 40, 66)},
		"a button's shade": {screen{button: imagetest.RGB(37, 99, 235)}, image.Rect(4, 94, 116, 141)},
		"greyer text":      {screen{ink: imagetest.RGB(120, 120, 120)}, image.Rect(4, 4, 190, 28)},
		"greyer paper":     {screen{paper: imagetest.RGB(245, 245, 245)}, before.Rect},
	} {
		for _, after := range []image.Image{c.after.draw(t), asJPEG(t, c.after.draw(t), 85)} {
			d := Pictures(before, after)
			if len(d.Regions) == 0 || slices.ContainsFunc(d.Regions, func(r image.Rectangle) bool { return !r.In(c.within) }) {
				t.Errorf("%s, as %T: got %v, want regions within %v", name, after, d.Regions, c.within)
			}
		}
	}
}

func TestWhatOnlyOnePictureCoversHasChanged(t *testing.T) {
	before := screen{}.draw(t)
	d := Pictures(before, before.SubImage(image.Rect(0, 0, 200, 150)))
	if d.Identical || d.Pixels != 2000 || !slices.Equal(d.Regions, []image.Rectangle{image.Rect(0, 150, 200, 160)}) {
		t.Errorf("identical is %t, and %d pixels changed in %v", d.Identical, d.Pixels, d.Regions)
	}
}

func TestOrderDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := imagetest.AnyPicture(t, "a"), imagetest.AnyPicture(t, "b")
		there, back := Pictures(a, b), Pictures(b, a)
		if there.Pixels != back.Pixels || !slices.Equal(there.Regions, back.Regions) || there.Highlight(b).Bounds().Size() != there.Size {
			t.Fatalf("%v one way, %v the other", there.Regions, back.Regions)
		}
		if same := Pictures(a, a); !same.Identical || same.Pixels > 0 {
			t.Fatal("a picture differs from itself")
		}
	})
}
