package imaging

import (
	"image"
	"image/color"
	"math"
	"testing"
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

func TestRoundTrip(t *testing.T) {
	src := scene(201, 133)
	for _, f := range []Format{JPEG, PNG, TIFF, BMP} {
		data, _, err := ForUpload(section(mustEncode(t, src, f)), 0)
		if err != nil {
			t.Fatal(f, err)
		}
		wantAlike(t, mustDecode(t, data), src, 35)
	}
}
