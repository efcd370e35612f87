package codec

import (
	"image"
	"math"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// agree compares two conversions on colours from all over the cube.
func agree(m, other pixel.ColorMap) bool {
	const steps = 6
	channel := func(i int) float64 { return pixel.Unit(byte(25 + 43*(i%steps))) }
	for i := range steps * steps * steps {
		in := [3]float64{channel(i), channel(i / steps), channel(i / steps / steps)}
		r, g, b := m(in[0], in[1], in[2])
		x, y, z := other(in[0], in[1], in[2])
		if !(max(math.Abs(r-x), math.Abs(g-y), math.Abs(b-z)) <= 1.0/255) { // this form refuses NaN too
			return false
		}
	}
	return true
}

func colorMapper(convert pixel.ColorMap) func(*image.NRGBA) {
	return func(img *image.NRGBA) { pixel.MapColorsInto(img, img, convert) }
}

// gamutConverter returns what applies, in place, a conversion to sRGB that does not clamp.
// In most profiles, Display P3 among them, each channel adds its own light
// whatever the others hold, so three tables do the work of a call for each pixel.
func gamutConverter(convert pixel.ColorMap) func(*image.NRGBA) {
	const one = 1 << 14 // in linear light
	var light [3][256][3]int32
	for channel := range light {
		for v := range light[channel] {
			var in [3]float64
			in[channel] = pixel.Unit(byte(v))
			r, g, b := convert(in[0], in[1], in[2])
			r, g, b = colorful.Color{R: r, G: g, B: b}.LinearRgb()
			light[channel][v] = [3]int32{int32(math.Round(r * one)), int32(math.Round(g * one)), int32(math.Round(b * one))}
		}
	}
	summed := func(r, g, b float64) (float64, float64, float64) {
		sum := func(i int) float64 {
			return float64(light[0][pixel.Level(r)][i]+light[1][pixel.Level(g)][i]+light[2][pixel.Level(b)][i]) / one
		}
		c := colorful.LinearRgb(sum(0), sum(1), sum(2))
		return c.R, c.G, c.B
	}
	if !agree(convert, summed) {
		return colorMapper(convert)
	}
	var encode [one + 1]byte
	for i := range encode {
		encode[i] = pixel.Level(colorful.LinearRgb(float64(i)/one, 0, 0).R)
	}
	convertRow := func(p []byte) {
		for ; len(p) >= 4; p = p[4:] {
			r, g, b := &light[0][p[0]], &light[1][p[1]], &light[2][p[2]]
			p[0] = encode[min(max(r[0]+g[0]+b[0], 0), one)]
			p[1] = encode[min(max(r[1]+g[1]+b[1], 0), one)]
			p[2] = encode[min(max(r[2]+g[2]+b[2], 0), one)]
		}
	}
	return func(img *image.NRGBA) { pixel.RewriteRows(img, convertRow) }
}
