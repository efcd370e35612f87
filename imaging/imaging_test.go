package imaging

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
)

// scene is a smooth, opaque picture with no symmetry, so that any flip or turn shows.
func scene(width, height int) *image.NRGBA {
	img := newNRGBA(image.Pt(width, height))
	for y := range height {
		for x := range width {
			wave := 128 + 100*math.Sin(float64(x)/17)*math.Cos(float64(y)/13)
			img.SetNRGBA(x, y, color.NRGBA{R: byte(255 * x / width), G: byte(255 * y / height), B: byte(wave), A: 255})
		}
	}
	return img
}

func mustEncode(t testing.TB, img image.Image, f Format) []byte {
	t.Helper()
	data, err := encoded(img, f, 0)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustDecode(t testing.TB, data []byte) *image.NRGBA {
	t.Helper()
	img, _, err := Decode(section(data))
	if err != nil {
		t.Fatal(err)
	}
	return toNRGBA(img)
}

// likeness is the peak signal-to-noise ratio in dB, on white: infinite for equal pictures, 0 for unequal sizes.
func likeness(a, b image.Image) float64 {
	p, q := onWhite(a), onWhite(b)
	if p.Rect != q.Rect {
		return 0
	}
	var sum float64
	for y := range p.Rect.Dy() {
		for i, v := range row(p, y) {
			d := float64(v) - float64(row(q, y)[i])
			sum += d * d
		}
	}
	return 10 * math.Log10(255*255*3*float64(p.Rect.Dx()*p.Rect.Dy())/sum)
}

func wantAlike(t testing.TB, got, want image.Image, floor float64) {
	t.Helper()
	if dB := likeness(got, want); dB < floor {
		t.Errorf("got a %v picture at %.1f dB, want %v at %.0f dB or more", got.Bounds().Size(), dB, want.Bounds().Size(), floor)
	}
}

// anyPicture draws noise, opaque or not, that may be a view into a larger picture.
func anyPicture(t *rapid.T, label string) *image.NRGBA {
	size := image.Pt(rapid.IntRange(1, 70).Draw(t, label+" width"), rapid.IntRange(1, 70).Draw(t, label+" height"))
	margin := rapid.IntRange(0, 2).Draw(t, label+" margin")
	img := newNRGBA(size.Add(image.Pt(2*margin, 2*margin)))
	_, _ = rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, label+" seed")}).Read(img.Pix)
	if rapid.Bool().Draw(t, label+" opaque") {
		img = onWhite(img)
	}
	return img.SubImage(img.Rect.Inset(margin)).(*image.NRGBA)
}

func samePixels(a, b image.Image) bool {
	p, q := ops.Clone(toNRGBA(a)), ops.Clone(toNRGBA(b))
	return p.Rect == q.Rect && bytes.Equal(p.Pix, q.Pix)
}

func near(a, b color.NRGBA, within float64) bool {
	return difference(a, b).largest() <= within && math.Abs(float64(a.A)-float64(b.A)) <= within
}

func wantColor(t testing.TB, img image.Image, x, y int, want color.NRGBA, within float64) {
	t.Helper()
	if got := toNRGBA(img).NRGBAAt(x, y); !near(got, want, within) {
		t.Errorf("pixel %d,%d is %v, want %v", x, y, got, want)
	}
}

func rgb(r, g, b byte) color.NRGBA { return color.NRGBA{R: r, G: g, B: b, A: 255} }

// withWindow is scene with a clear top left quarter.
func withWindow(width, height int) *image.NRGBA {
	img := scene(width, height)
	draw.Draw(img, image.Rect(0, 0, width/2, height/2), image.Transparent, image.Point{}, draw.Src)
	return img
}
