package imaging

import (
	"image"
	"image/color"
	"math"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Blur applies a Gaussian blur of this standard deviation, in pixels.
func Blur(img image.Image, sigma float64) image.Image {
	// A wide blur leaves no fine detail, so it is made small and enlarged: any width then costs the same.
	factor := max(1, int(sigma/2.5))
	along := func(side int) axis {
		small := (side + factor - 1) / factor
		return newAxis(side, float64(side), small, gaussian(sigma*float64(small)/float64(side)))
	}
	size := img.Bounds().Size()
	return stretch(resample(img, along(size.X), along(size.Y)), size)
}

// Sharpening is an unsharp mask on lightness. Differences are on a scale of 0 to 100.
type Sharpening struct {
	Sigma                  float64 // radius of the mask, in pixels
	Flat, Jagged           float64 // gain below and above the threshold
	Threshold              float64
	MaxBrighten, MaxDarken float64
}

// Sharpen raises the contrast of edges without shifting their colour.
func Sharpen(img image.Image, s Sharpening) image.Image {
	var boost [511]int32 // by difference from the blurred picture, plus 255
	for i := range boost {
		difference := float64(i-255) / 2.55
		flat := min(max(difference, -s.Threshold), s.Threshold)
		boost[i] = int32(math.Round(2.55 * min(max(flat*s.Flat+(difference-flat)*s.Jagged, -s.MaxDarken), s.MaxBrighten)))
	}
	src := pixel.ToNRGBA(img)
	blurred := pixel.ToNRGBA(Blur(src, s.Sigma))
	return pixel.MapRows(src, func(y int, p []byte) {
		for soft := pixel.Row(blurred, y); len(p) >= 4; p, soft = p[4:], soft[4:] {
			by := boost[255+int(luma(p))-int(luma(soft))]
			p[0], p[1], p[2] = pixel.Clamp(int32(p[0])+by), pixel.Clamp(int32(p[1])+by), pixel.Clamp(int32(p[2])+by)
		}
	})
}

// Tone is a change of colour, made in CIELAB so that changing hue or saturation keeps lightness.
type Tone struct {
	Brightness, Saturation float64 // multipliers: 1 changes nothing
	Hue                    float64 // degrees
	Tint                   *color.NRGBA
}

// Recolor applies a tone. A tint replaces every hue, and leaves black and white as they are.
func Recolor(img image.Image, t Tone) image.Image {
	// Chroma fades as brightness nears 0, where it would otherwise tint what should be black.
	chroma := t.Saturation * min(1, 2*t.Brightness)
	sin, cos := math.Sincos(t.Hue * math.Pi / 180)
	var tintA, tintB float64
	if t.Tint != nil {
		_, tintA, tintB = colorful.Color{R: pixel.Unit(t.Tint.R), G: pixel.Unit(t.Tint.G), B: pixel.Unit(t.Tint.B)}.Lab()
	}
	return pixel.MapColors(pixel.ToNRGBA(img), func(red, green, blue float64) (float64, float64, float64) {
		l, a, b := colorful.Color{R: red, G: green, B: blue}.Lab()
		if t.Tint != nil {
			midtone := 4 * l * (1 - l)
			a, b = tintA*midtone, tintB*midtone
		}
		c := colorful.Lab(l*t.Brightness, chroma*(a*cos-b*sin), chroma*(a*sin+b*cos))
		return c.R, c.G, c.B
	})
}

// Grayscale keeps only each pixel's luminance.
func Grayscale(img image.Image) image.Image {
	return pixel.MapColors(pixel.ToNRGBA(img), func(r, g, b float64) (float64, float64, float64) {
		_, luminance, _ := colorful.Color{R: r, G: g, B: b}.Xyz()
		grey := colorful.LinearRgb(luminance, 0, 0).R
		return grey, grey, grey
	})
}

// Normalize stretches contrast until the darkest and lightest 1% of the visible pixels are black and white.
func Normalize(img image.Image) image.Image {
	src := pixel.ToNRGBA(img)
	var counts [256]int
	total := 0
	for y := range src.Rect.Dy() {
		for p := pixel.Row(src, y); len(p) >= 4; p = p[4:] {
			if p[3] > 0 {
				counts[luma(p)]++
				total++
			}
		}
	}
	var low, high int32 = 0, 255
	for seen := counts[low]; seen <= total/100 && low < 255; seen += counts[low] {
		low++
	}
	for seen := counts[high]; seen <= total/100 && high > 0; seen += counts[high] {
		high--
	}
	if high-low < 2 {
		return src
	}
	var shift [256]int32
	for v := range int32(256) {
		shift[v] = (v-low)*255/(high-low) - v
	}
	return pixel.MapRows(src, func(_ int, p []byte) {
		for ; len(p) >= 4; p = p[4:] {
			by := shift[luma(p)]
			p[0], p[1], p[2] = pixel.Clamp(int32(p[0])+by), pixel.Clamp(int32(p[1])+by), pixel.Clamp(int32(p[2])+by)
		}
	})
}
