package codec

import (
	"cmp"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math"
	"slices"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func encodeGIF(w io.Writer, img image.Image) error { return gif.Encode(w, indexColors(img), nil) }

// indexColors keeps the colours of a picture that has few enough, and otherwise
// fits a palette to it and dithers.
func indexColors(img image.Image) *image.Paletted {
	src := pixel.MapRows(pixel.ToNRGBA(img), func(_ int, p []byte) {
		for ; len(p) >= 4; p = p[4:] {
			if p[3] < 128 {
				clear(p[:4])
			} else {
				p[3] = 255
			}
		}
	})
	indexed, exact := indexExactly(src)
	if !exact {
		indexed = dither(src, fitPalette(src))
	}
	return indexed
}

const gifColors = 256

func indexExactly(src *image.NRGBA) (*image.Paletted, bool) {
	dst := image.NewPaletted(src.Rect, nil)
	indexes := map[[4]byte]byte{}
	for i := range dst.Pix {
		p := [4]byte(src.Pix[4*i:])
		index, known := indexes[p]
		if !known {
			if len(indexes) == gifColors {
				return nil, false
			}
			index = byte(len(indexes))
			indexes[p], dst.Palette = index, append(dst.Palette, color.RGBA{R: p[0], G: p[1], B: p[2], A: p[3]})
		}
		dst.Pix[i] = index
	}
	return dst, true
}

// cellOf numbers the small cube of colour space that holds a colour.
func cellOf(r, g, b byte) int { return int(r>>2)<<12 | int(g>>2)<<6 | int(b>>2) }

const colorCells = 1 << 18

// A swatch sums some pixels' colours.
type swatch struct {
	sum   [3]float64
	count float64
}

func (s *swatch) add(t swatch) {
	s.sum[0], s.sum[1], s.sum[2], s.count = s.sum[0]+t.sum[0], s.sum[1]+t.sum[1], s.sum[2]+t.sum[2], s.count+t.count
}

func (s *swatch) mean(channel int) float64 { return s.sum[channel] / s.count }

// A colorGroup is the swatches that one palette entry stands for.
type colorGroup struct {
	swatches []swatch
	total    swatch
	widest   int     // the channel in which they differ most
	spread   float64 // their squared error in it
}

func newColorGroup(swatches []swatch) colorGroup {
	g := colorGroup{swatches: swatches}
	for _, s := range swatches {
		g.total.add(s)
	}
	for channel := range 3 {
		var spread float64
		for _, s := range swatches {
			d := s.mean(channel) - g.total.mean(channel)
			spread += s.count * d * d
		}
		if spread > g.spread {
			g.widest, g.spread = channel, spread
		}
	}
	return g
}

// fitPalette keeps splitting the group of colours that is worst served. Entry 0 is for clear pixels.
func fitPalette(src *image.NRGBA) []color.RGBA {
	var swatches []swatch
	numbers := make([]int32, colorCells) // of each cell's swatch, from 1: a small frame fills few cells
	for p := src.Pix; len(p) >= 4; p = p[4:] {
		if p[3] == 0 {
			continue
		}
		number := &numbers[cellOf(p[0], p[1], p[2])]
		if *number == 0 {
			swatches = append(swatches, swatch{})
			*number = int32(len(swatches))
		}
		swatches[*number-1].add(swatch{[3]float64{pixel.Unit(p[0]), pixel.Unit(p[1]), pixel.Unit(p[2])}, 1})
	}
	groups := []colorGroup{newColorGroup(swatches)}
	for len(groups) < gifColors-1 {
		slices.SortFunc(groups, func(a, b colorGroup) int { return cmp.Compare(b.spread, a.spread) })
		worst, below := groups[0], 0
		for i, s := range worst.swatches {
			if s.mean(worst.widest) < worst.total.mean(worst.widest) {
				worst.swatches[i], worst.swatches[below] = worst.swatches[below], s
				below++
			}
		}
		if below == 0 || below == len(worst.swatches) {
			break
		}
		groups[0] = newColorGroup(worst.swatches[:below])
		groups = append(groups, newColorGroup(worst.swatches[below:]))
	}
	palette := []color.RGBA{{}}
	for _, g := range groups {
		palette = append(palette, color.RGBA{R: pixel.Level(g.total.mean(0)), G: pixel.Level(g.total.mean(1)), B: pixel.Level(g.total.mean(2)), A: 255})
	}
	return palette
}

// dither spreads each pixel's error to the right and below. Unlike the standard
// library's, it remembers each search of the palette and leaves clear pixels alone.
func dither(src *image.NRGBA, palette []color.RGBA) *image.Paletted {
	dst := image.NewPaletted(src.Rect, nil)
	for _, c := range palette {
		dst.Palette = append(dst.Palette, c)
	}
	if src.Opaque() {
		dst.Palette[0] = palette[1] // or the file would declare transparency
	}
	nearest := make([]byte, colorCells)
	owed := make([][3]int32, src.Rect.Dx()+1) // to the next row, in quarters, offset by one
	for y := range src.Rect.Dy() {
		var carried [3]int32
		for x, p := 0, pixel.Row(src, y); len(p) >= 4; x, p = x+1, p[4:] {
			if p[3] == 0 {
				carried, owed[x+1] = [3]int32{}, [3]int32{}
				continue
			}
			var want [3]byte
			for c := range want {
				want[c] = pixel.Clamp(int32(p[c]) + (carried[c]+owed[x+1][c])/4)
			}
			index := &nearest[cellOf(want[0], want[1], want[2])]
			if *index == 0 {
				*index = 1 + nearestColor(palette[1:], want)
			}
			dst.Pix[y*dst.Stride+x] = *index
			for c, got := range [3]byte{palette[*index].R, palette[*index].G, palette[*index].B} {
				miss := int32(want[c]) - int32(got)
				carried[c], owed[x][c], owed[x+1][c] = 2*miss, owed[x][c]+miss, miss
			}
		}
	}
	return dst
}

// nearestColor is [color.Palette.Index] without a call through an interface for each entry.
func nearestColor(palette []color.RGBA, want [3]byte) byte {
	best := math.MaxInt // the distance, and below it the index
	for i, c := range palette {
		r, g, b := int(c.R)-int(want[0]), int(c.G)-int(want[1]), int(c.B)-int(want[2])
		best = min(best, (r*r+g*g+b*b)<<8|i)
	}
	return byte(best)
}
