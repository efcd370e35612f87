package imaging

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func patchOn(ground, patch color.NRGBA, at image.Rectangle) *image.NRGBA {
	img := pixel.Filled(image.Pt(20, 16), ground)
	draw.Draw(img, at, image.NewUniform(patch), image.Point{}, draw.Src)
	return img
}

func TestContentBox(t *testing.T) {
	white, red := imagetest.RGB(255, 255, 255), imagetest.RGB(200, 0, 0)
	for name, c := range map[string]struct {
		ground, patch color.NRGBA
		box           image.Rectangle
	}{
		"a sprite":            {color.NRGBA{}, red, image.Rect(3, 4, 9, 12)},
		"a faint shadow":      {color.NRGBA{}, color.NRGBA{A: 3}, image.Rect(3, 4, 9, 12)},
		"a tile on the floor": {color.NRGBA{}, red, image.Rect(0, 2, 20, 16)},
		"in the first corner": {white, red, image.Rect(0, 0, 5, 5)},
		"a pale panel":        {white, imagetest.RGB(245, 245, 245), image.Rect(2, 2, 18, 14)},
		"nothing":             {white, white, image.Rectangle{}},
	} {
		if got := ContentBox(patchOn(c.ground, c.patch, c.box)); got != c.box {
			t.Errorf("%s: got %v, want %v", name, got, c.box)
		}
	}
}

func TestCellsCoverEveryPixelOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := image.Pt(rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 40).Draw(t, "height"))
		cells, err := Cells(size, rapid.IntRange(1, size.X).Draw(t, "columns"), rapid.IntRange(1, size.Y).Draw(t, "rows"))
		var whole image.Rectangle
		area := 0
		for _, cell := range cells {
			whole, area = whole.Union(cell), area+cell.Dx()*cell.Dy()
		}
		if err != nil || whole.Size() != size || area != size.X*size.Y || slices.ContainsFunc(cells, image.Rectangle.Empty) {
			t.Fatal(cells, err)
		}
	})
}

func TestPixelatedScalingIsUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src, fit := imagetest.AnyPicture(t, "sprite"), rapid.SampledFrom(Fits()).Draw(t, "fit")
		size := src.Rect.Size()
		large := Scaling{Width: 3 * size.X, Height: 3 * size.Y, Fit: fit}.ApplyPixelated(src)
		if back := (Scaling{Width: size.X, Fit: fit}).ApplyPixelated(large); !imagetest.SamePixels(back, src) {
			t.Fatal("the pixels changed")
		}
	})
}

func TestAnimationKeepsItsPaceAndTransparency(t *testing.T) {
	red := imagetest.RGB(200, 0, 0)
	animation := Animation{FrameTime: 83 * time.Millisecond}
	for i := range 3 {
		animation.Add(patchOn(color.NRGBA{}, red, image.Rect(5*i, 0, 5*i+5, 5)))
	}
	var file bytes.Buffer
	if err := animation.Encode(&file); err != nil {
		t.Fatal(err)
	}
	read, err := gif.DecodeAll(&file)
	if err != nil || !slices.Equal(read.Delay, []int{8, 9, 8}) || read.LoopCount != 0 || read.Disposal[0] != gif.DisposalBackground {
		t.Fatal(read, err)
	}
	imagetest.WantColor(t, read.Image[1], 6, 1, red, 0)
	imagetest.WantColor(t, read.Image[1], 1, 1, color.NRGBA{}, 0)
}
