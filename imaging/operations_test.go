package imaging

import (
	"image"
	"image/color"
	"math"
	"runtime"
	"testing"

	ops "github.com/disintegration/imaging"
	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func TestScalingKeepsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		flat := imagetest.RGB(rapid.Byte().Draw(t, "red"), 255, 0)
		src := pixel.Filled(image.Pt(rapid.IntRange(1, 300).Draw(t, "width"), rapid.IntRange(20, 90).Draw(t, "height")), flat)
		s := Scaling{
			Width: rapid.IntRange(1, 20).Draw(t, "new width"), Height: rapid.IntRange(0, 120).Draw(t, "new height"),
			Fit: rapid.SampledFrom(Fits()).Draw(t, "fit"),
		}
		size, err := s.Size(src.Rect.Size())
		if got := OnColor(s.Apply(src), flat); err != nil || !imagetest.SamePixels(got, pixel.Filled(size, flat)) {
			t.Fatalf("got %v, want %v in one colour: %v", got.Bounds(), size, err)
		}
		spare := image.Pt(s.Width, s.Height).Sub(size)
		switch {
		case s.Height == 0:
			spare.Y = 0
		case s.Fit == FitInside:
			spare = image.Pt(min(spare.X, spare.Y), 0)
		case s.Fit == FitOutside:
			spare = image.Pt(max(spare.X, spare.Y), 0)
		}
		if spare != (image.Point{}) {
			t.Fatalf("%v does not meet %+v", size, s)
		}
	})
}

func TestResamplingMatchesTheReference(t *testing.T) {
	src := imagetest.WithWindow(300, 200)
	planes, _, _ := newRoom(t).Decode(section(mustEncode(t, imagetest.Scene(300, 200), JPEG)))
	for _, size := range []image.Point{{37, 25}, {200, 133}, {450, 100}} {
		imagetest.WantAlike(t, stretch(src, size), ops.Resize(src, size.X, size.Y, ops.Lanczos), 36)
		imagetest.WantAlike(t, stretch(planes, size), ops.Resize(planes, size.X, size.Y, ops.Lanczos), 40)
	}
	imagetest.WantAlike(t, Cover(src, 80, 80), ops.Fill(src, 80, 80, ops.Center, ops.Lanczos), 40)
	for _, sigma := range []float64{0.5, 3, 12} {
		imagetest.WantAlike(t, Blur(src, sigma), ops.Blur(src, sigma), 38)
	}
}

func TestAnEnlargedJPEGHasNoChromaSteps(t *testing.T) {
	planes, _, _ := newRoom(t).Decode(section(mustEncode(t, ring(imagetest.RGB(255, 0, 0), imagetest.RGB(0, 160, 255)), JPEG)))
	imagetest.WantAlike(t, stretch(planes, image.Pt(400, 400)), ops.Resize(pixel.ToNRGBA(planes), 400, 400, ops.Lanczos), 50)
}

func TestThinPicturesCostLittle(t *testing.T) {
	strip := imagetest.Scene(20_000, 2)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	blurred := Blur(strip, 1000)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 20<<20 {
		t.Errorf("blurring 40,000 pixels took %d MB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
	imagetest.WantColor(t, blurred, 10_000, 0, imagetest.RGB(127, 64, 128), 2)
	imagetest.WantColor(t, Cover(strip, 20, 20_000), 10, 0, strip.NRGBAAt(10_000, 0), 24) // Lanczos overshoots at an edge
}

func TestHiddenColourNeverShows(t *testing.T) {
	src := pixel.Filled(image.Pt(40, 40), color.NRGBA{G: 255})
	Canvas{src}.paste(pixel.Filled(image.Pt(21, 21), imagetest.RGB(200, 0, 0)), image.Pt(9, 9))
	for _, img := range []image.Image{Shrink(src, 13, 13), Blur(src, 2), Rotate(src, 30)} {
		for p := pixel.ToNRGBA(img).Pix; len(p) > 0; p = p[4:] {
			if p[3] > 0 && p[1] > 0 {
				t.Fatalf("green shows in %v", p[:4])
			}
		}
	}
}

func TestNoResultExceedsThePixelLimit(t *testing.T) {
	for _, s := range []Scaling{{Width: 20_000, Height: 20_000, Fit: FitFill}, {Width: 60_000, Fit: FitInside}, {Width: 1, Height: math.MaxInt32, Fit: FitOutside}} {
		if size, err := s.Size(image.Pt(100, 100)); err == nil {
			t.Errorf("%+v gives %v", s, size)
		}
	}
	if size, err := RotatedSize(image.Pt(30_000, 2), 45); err == nil {
		t.Errorf("a turned strip gives %v", size)
	}
	rapid.Check(t, func(t *rapid.T) {
		src, degrees := imagetest.AnyPicture(t, "picture"), rapid.Float64Range(-360, 360).Draw(t, "degrees")
		most, _ := RotatedSize(src.Rect.Size(), degrees)
		if got := Rotate(src, degrees).Bounds().Size(); got.X > most.X || got.Y > most.Y {
			t.Fatalf("got %v, over the promised %v", got, most)
		}
	})
}

func TestOperationsLeaveTheirInputAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src := imagetest.AnyPicture(t, "picture")
		before := ops.Clone(src)
		cut, _ := RemoveBackground(src, Background{Tolerance: 40})
		canvas := NewCanvas(src)
		canvas.Draw(imagetest.AnyPicture(t, "layer"), Layer{At: image.Pt(rapid.IntRange(-80, 80).Draw(t, "left"), -3), Blend: "screen", Opacity: 1})
		for _, got := range []image.Image{
			cut, canvas, Blur(src, rapid.Float64Range(0.3, 1000).Draw(t, "sigma")), Grayscale(src), Normalize(src),
			Sharpen(src, Sharpening{Sigma: 1, Flat: 1, Jagged: 2, MaxBrighten: 10, MaxDarken: 20}),
		} {
			if got.Bounds().Size() != src.Rect.Size() {
				t.Fatalf("%v became %v", src.Rect, got.Bounds())
			}
		}
		if !imagetest.SamePixels(src, before) || !imagetest.SamePixels(Recolor(src, Tone{Brightness: 1, Saturation: 1}), before) {
			t.Fatal("the picture changed")
		}
	})
}

func TestColourAdjustments(t *testing.T) {
	red := pixel.Filled(image.Pt(2, 2), imagetest.RGB(255, 0, 0))
	imagetest.WantColor(t, Grayscale(red), 0, 0, imagetest.RGB(127, 127, 127), 0) // sRGB's encoding of a luminance of 0.2126
	imagetest.WantColor(t, Recolor(red, Tone{Brightness: 1}), 0, 0, imagetest.RGB(127, 127, 127), 1)
	imagetest.WantColor(t, Recolor(red, Tone{Saturation: 1}), 0, 0, imagetest.RGB(0, 0, 0), 0)
	imagetest.WantColor(t, Recolor(red, Tone{Brightness: 1, Saturation: 1, Hue: 360}), 0, 0, imagetest.RGB(255, 0, 0), 0)

	step := pixel.Filled(image.Pt(20, 4), imagetest.RGB(100, 100, 100))
	Canvas{step}.paste(pixel.Filled(image.Pt(10, 4), imagetest.RGB(150, 150, 150)), image.Pt(10, 0))
	imagetest.WantColor(t, Normalize(step), 0, 0, imagetest.RGB(0, 0, 0), 0)
	imagetest.WantColor(t, Normalize(step), 19, 0, imagetest.RGB(255, 255, 255), 0)
	sharp := Sharpen(step, Sharpening{Sigma: 1, Flat: 1, Jagged: 2, Threshold: 2, MaxBrighten: 4, MaxDarken: 4})
	imagetest.WantColor(t, sharp, 0, 0, imagetest.RGB(100, 100, 100), 0)
	imagetest.WantColor(t, sharp, 9, 0, imagetest.RGB(90, 90, 90), 0)
	imagetest.WantColor(t, sharp, 10, 0, imagetest.RGB(160, 160, 160), 0)
}

// The values are worked from the formulas of W3C Compositing and Blending Level 1.
func TestBlends(t *testing.T) {
	blended := func(under, over color.NRGBA, blend Blend, opacity float64) image.Image {
		canvas := BlankCanvas(image.Pt(1, 1), under)
		canvas.Draw(pixel.Filled(image.Pt(1, 1), over), Layer{Blend: blend, Opacity: opacity})
		return canvas.NRGBA
	}
	under, over := imagetest.RGB(51, 204, 255), imagetest.RGB(153, 102, 0) // 0.2, 0.8, 1 and 0.6, 0.4, 0
	want := map[Blend]color.NRGBA{
		Over: over, "multiply": imagetest.RGB(31, 82, 0), "screen": imagetest.RGB(173, 224, 255), "overlay": imagetest.RGB(61, 194, 255),
		"darken": imagetest.RGB(51, 102, 0), "lighten": imagetest.RGB(153, 204, 255), "add": imagetest.RGB(204, 255, 255), "subtract": imagetest.RGB(0, 102, 255),
	}
	for _, blend := range Blends() {
		imagetest.WantColor(t, blended(under, over, blend, 1), 0, 0, want[blend], 0)
		imagetest.WantColor(t, blended(color.NRGBA{}, over, blend, 1), 0, 0, over, 0)
		imagetest.WantColor(t, blended(under, over, blend, 0), 0, 0, under, 0)
	}
	// With both alphas at 0.6, red is (0.24×0.6 + 0.24×0.2 + 0.36×0.12) / 0.84.
	under.A = 153
	imagetest.WantColor(t, blended(under, over, "multiply", 0.6), 0, 0, color.NRGBA{R: 71, G: 122, B: 73, A: 214}, 0)
}

func TestArrangedPicturesNeverOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) image.Point {
			return image.Pt(rapid.IntRange(1, 50).Draw(t, "width"), rapid.IntRange(1, 50).Draw(t, "height"))
		}), 1, 12).Draw(t, "sizes")
		l := Layout{
			Direction: rapid.SampledFrom(Directions()).Draw(t, "direction"), Align: rapid.SampledFrom(Alignments()).Draw(t, "align"),
			Columns: rapid.IntRange(0, 15).Draw(t, "columns"), Gap: rapid.IntRange(0, 5).Draw(t, "gap"),
		}
		sheet, corners := l.Arrange(sizes)
		place := func(i int) image.Rectangle { return image.Rectangle{Max: sizes[i]}.Add(corners[i]) }
		for i := range sizes {
			if !place(i).In(image.Rectangle{Max: sheet}) {
				t.Fatalf("%v is off the %v sheet", place(i), sheet)
			}
			for j := range i {
				if place(i).Inset(-l.Gap).Overlaps(place(j)) {
					t.Fatalf("%v is within the gap of %v", place(i), place(j))
				}
			}
		}
	})
}

func TestMaskKeepsEveryUnmarkedPixel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := pixel.ToNRGBA(imagetest.AnyPicture(t, "original"))
		marked := image.Rect(0, 0, rapid.IntRange(1, 70).Draw(t, "right"), rapid.IntRange(1, 70).Draw(t, "bottom"))
		marks := BlankCanvas(original.Rect.Size(), imagetest.RGB(9, 9, 9))
		marks.paste(pixel.Filled(marked.Size(), imagetest.RGB(250, 250, 250)), image.Point{})
		mask, err := NewMask(original, marks.NRGBA)
		if err != nil {
			t.Fatal(err)
		}
		want := NewCanvas(original)
		want.paste(pixel.Filled(marked.Size(), imagetest.RGB(1, 2, 3)), image.Point{})
		if !imagetest.SamePixels(mask.Apply(pixel.Filled(image.Pt(33, 17), imagetest.RGB(1, 2, 3))), want.NRGBA) {
			t.Fatal("the edit is not exactly the marked area")
		}
	})
}

// ring is a smooth-edged ring of one colour on another.
func ring(subject, background color.NRGBA) image.Image {
	large := pixel.Filled(image.Pt(512, 512), color.NRGBA{})
	for i := range 512 * 512 {
		if radius := math.Hypot(float64(i%512-256), float64(i/512-256)); radius > 60 && radius < 200 {
			large.SetNRGBA(i%512, i/512, subject)
		}
	}
	return OnColor(ops.Resize(large, 128, 128, ops.Box), background)
}

func TestRemoveBackground(t *testing.T) {
	blue, white, black := imagetest.RGB(16, 64, 192), imagetest.RGB(255, 255, 255), imagetest.RGB(0, 0, 0)
	onBlack := func(img image.Image) image.Image { return OnColor(img, black) }
	cut, removed := RemoveBackground(ring(blue, white), Background{Tolerance: 10})
	if removed != white {
		t.Errorf("removed %v", removed)
	}
	imagetest.WantColor(t, cut, 0, 0, color.NRGBA{}, 0)
	imagetest.WantColor(t, cut, 64, 64, white, 0)

	// A hard edge or a fringe would show against the same ring drawn on black.
	cut, _ = RemoveBackground(ring(blue, white), Background{Tolerance: 10, Everywhere: true})
	imagetest.WantAlike(t, onBlack(cut), ring(blue, black), 45)

	// Cutting out a JPEG adds no error to its own, and leaves no green.
	green, drawn := imagetest.RGB(0, 255, 0), ring(blue, imagetest.RGB(20, 235, 30))
	saved := mustDecode(t, mustEncode(t, drawn, JPEG))
	cut, flat := CutOut(saved, green)
	imagetest.WantAlike(t, onBlack(cut), ring(blue, black), imagetest.Likeness(saved, drawn))
	for p := pixel.ToNRGBA(onBlack(cut)).Pix; len(p) > 0; p = p[4:] {
		if p[1] > max(p[0], p[2]) {
			t.Fatalf("a fringe of %v", p[:3])
		}
	}
	if _, alsoFlat := CutOut(imagetest.Scene(128, 128), green); !flat || alsoFlat {
		t.Errorf("flat is %v for a key colour and %v for a scene", flat, alsoFlat)
	}
}

func TestRingingLeavesNoSolidSpeck(t *testing.T) {
	white := imagetest.RGB(255, 255, 255)
	for wall, want := range map[color.NRGBA]color.NRGBA{imagetest.RGB(242, 235, 227): {}, imagetest.RGB(0, 0, 0): white} {
		src := BlankCanvas(image.Pt(12, 12), white)
		src.paste(pixel.Filled(image.Pt(8, 8), imagetest.RGB(200, 0, 0)), image.Pt(2, 2))
		for at, c := range map[image.Point]color.NRGBA{{2, 2}: white, {3, 3}: white, {2, 3}: wall, {3, 2}: wall} {
			src.SetNRGBA(at.X, at.Y, c)
		}
		cut, _ := RemoveBackground(src.NRGBA, Background{Tolerance: 10})
		imagetest.WantColor(t, cut, 3, 3, want, 0)
	}
}

func TestPreviewIsSmallWhateverItShows(t *testing.T) {
	noise := rapid.Custom(func(t *rapid.T) image.Image {
		return ops.Resize(imagetest.AnyPicture(t, ""), 600, 600, ops.NearestNeighbor)
	})
	for _, imgs := range [][]image.Image{{noise.Example(1)}, {noise.Example(2), imagetest.Scene(900, 10), imagetest.Scene(5, 5)}} {
		data, err := newRoom(t).Preview(imgs...)
		if size := mustDecode(t, data).Rect.Size(); err != nil || len(data) > 100_000 || max(size.X, size.Y) > PreviewSide {
			t.Errorf("%v in %d bytes: %v", size, len(data), err)
		}
	}
}

func TestParseColor(t *testing.T) {
	for typed, want := range map[string]color.NRGBA{
		"White": imagetest.RGB(255, 255, 255), "#0aF": imagetest.RGB(0, 0xaa, 0xff), "102030": imagetest.RGB(16, 32, 48), "#10203040": {16, 32, 48, 64}, "transparent": {},
	} {
		if got, err := ParseColor(typed); err != nil || got != want {
			t.Errorf("%q is %v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"", "#12", "#12345", "blurple"} {
		if got, err := ParseColor(typed); err == nil {
			t.Errorf("%q is %v", typed, got)
		}
	}
}
