// Package imagetest makes and compares pictures for tests.
package imagetest

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"testing"

	ops "github.com/disintegration/imaging"
	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Scene is a smooth, opaque picture with no symmetry, so that any flip or turn shows.
func Scene(width, height int) *image.NRGBA {
	img := pixel.New(image.Pt(width, height))
	for y := range height {
		for x := range width {
			wave := 128 + 100*math.Sin(float64(x)/17)*math.Cos(float64(y)/13)
			img.SetNRGBA(x, y, color.NRGBA{R: byte(255 * x / width), G: byte(255 * y / height), B: byte(wave), A: 255})
		}
	}
	return img
}

// Likeness is the peak signal-to-noise ratio in dB, on white: infinite for equal pictures, 0 for unequal sizes.
func Likeness(a, b image.Image) float64 {
	p, q := pixel.OnWhite(a), pixel.OnWhite(b)
	if p.Rect != q.Rect {
		return 0
	}
	var sum float64
	for y := range p.Rect.Dy() {
		for i, v := range pixel.Row(p, y) {
			d := float64(v) - float64(pixel.Row(q, y)[i])
			sum += d * d
		}
	}
	return 10 * math.Log10(255*255*3*float64(p.Rect.Dx()*p.Rect.Dy())/sum)
}

// WantAlike fails the test if two pictures are less alike than floor, in dB.
func WantAlike(t testing.TB, got, want image.Image, floor float64) {
	t.Helper()
	if dB := Likeness(got, want); dB < floor {
		t.Errorf("got a %v picture at %.1f dB, want %v at %.0f dB or more", got.Bounds().Size(), dB, want.Bounds().Size(), floor)
	}
}

// AnyPicture draws noise, opaque or not, that may be a view into a larger picture.
func AnyPicture(t *rapid.T, label string) *image.NRGBA {
	size := image.Pt(rapid.IntRange(1, 70).Draw(t, label+" width"), rapid.IntRange(1, 70).Draw(t, label+" height"))
	margin := rapid.IntRange(0, 2).Draw(t, label+" margin")
	img := pixel.New(size.Add(image.Pt(2*margin, 2*margin)))
	_, _ = rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, label+" seed")}).Read(img.Pix)
	if rapid.Bool().Draw(t, label+" opaque") {
		img = pixel.OnWhite(img)
	}
	return img.SubImage(img.Rect.Inset(margin)).(*image.NRGBA)
}

// SamePixels reports whether two pictures are exactly equal.
func SamePixels(a, b image.Image) bool {
	p, q := ops.Clone(pixel.ToNRGBA(a)), ops.Clone(pixel.ToNRGBA(b))
	return p.Rect == q.Rect && bytes.Equal(p.Pix, q.Pix)
}

// Near reports whether no channel differs by more than within.
func Near(a, b color.NRGBA, within float64) bool {
	gap := func(p, q byte) float64 { return math.Abs(float64(p) - float64(q)) }
	return max(gap(a.R, b.R), gap(a.G, b.G), gap(a.B, b.B), gap(a.A, b.A)) <= within
}

// WantColor fails the test unless a pixel is near a colour.
func WantColor(t testing.TB, img image.Image, x, y int, want color.NRGBA, within float64) {
	t.Helper()
	if got := pixel.ToNRGBA(img).NRGBAAt(x, y); !Near(got, want, within) {
		t.Errorf("pixel %d,%d is %v, want %v", x, y, got, want)
	}
}

// RGB returns an opaque colour.
func RGB(r, g, b byte) color.NRGBA { return color.NRGBA{R: r, G: g, B: b, A: 255} }

// WithWindow is scene with a clear top left quarter.
func WithWindow(width, height int) *image.NRGBA {
	img := Scene(width, height)
	draw.Draw(img, image.Rect(0, 0, width/2, height/2), image.Transparent, image.Point{}, draw.Src)
	return img
}
