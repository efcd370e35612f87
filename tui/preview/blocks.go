package preview

import (
	"image"
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A cell is judged by this many square samples.
const samplesAcross, samplesDown = 4, 8

// rgb is a colour, a sum of colours or a difference between two.
type rgb [3]float32

func (c rgb) plus(d rgb) rgb      { return rgb{c[0] + d[0], c[1] + d[1], c[2] + d[2]} }
func (c rgb) minus(d rgb) rgb     { return rgb{c[0] - d[0], c[1] - d[1], c[2] - d[2]} }
func (c rgb) times(f float32) rgb { return rgb{c[0] * f, c[1] * f, c[2] * f} }

// weight is the colour's squared length, as the eye counts each channel.
func (c rgb) weight() float32 { return 3*c[0]*c[0] + 4*c[1]*c[1] + 2*c[2]*c[2] }

func (c rgb) color() color.RGBA {
	level := func(v float32) uint8 { return uint8(min(max(v+0.5, 0), 255)) }
	return color.RGBA{level(c[0]), level(c[1]), level(c[2]), 0xff}
}

// A cell is a glyph whose ink covers a share of its paper.
type cell struct {
	glyph      rune
	ink, paper rgb
	share      float32
}

func (c cell) mean() rgb { return c.ink.times(c.share).plus(c.paper.times(1 - c.share)) }

// bestCell returns the glyph that parts the samples at a corner of img into the two most even
// colours. It keeps to Unicode's Block Elements, which every terminal font has.
func bestCell(img *image.RGBA, corner image.Point) cell {
	const samples = samplesAcross * samplesDown
	var (
		total    rgb
		rows     [samplesDown]rgb
		columns  [samplesAcross]rgb
		quarters [4]rgb
	)
	for y := range samplesDown {
		for x := range samplesAcross {
			p := img.Pix[img.PixOffset(corner.X+x, corner.Y+y):]
			c, q := rgb{float32(p[0]), float32(p[1]), float32(p[2])}, y*2/samplesDown*2+x*2/samplesAcross
			total, rows[y], columns[x], quarters[q] = total.plus(c), rows[y].plus(c), columns[x].plus(c), quarters[q].plus(c)
		}
	}
	even := total.times(1.0 / samples)
	best, most := cell{'▄', even, even, 0.5}, float32(1)
	try := func(glyph rune, sum rgb, inked int) {
		n := float32(inked)
		c := cell{glyph, sum.times(1 / n), total.minus(sum).times(1 / (samples - n)), n / samples}
		// The more the two parts differ, the less is left within them.
		if between := c.ink.minus(c.paper).weight() * n * (samples - n); between > most {
			best, most = c, between
		}
	}
	var lower, left rgb
	for i, glyph := range [...]rune{'▁', '▂', '▃', '▄', '▅', '▆', '▇'} {
		lower = lower.plus(rows[samplesDown-1-i])
		try(glyph, lower, (i+1)*samplesAcross)
	}
	for i, glyph := range [...]rune{'▎', '▌', '▊'} {
		left = left.plus(columns[i])
		try(glyph, left, (i+1)*samplesDown)
	}
	for i, glyph := range [...]rune{'▘', '▝', '▖', '▗'} {
		try(glyph, quarters[i], samples/4)
	}
	try('▚', quarters[0].plus(quarters[3]), samples/2)
	return best
}

// blocks draws img as lines of coloured glyphs, dithered if they are to be among the 256 indexed colours.
func blocks(img *image.RGBA, indexed bool) []string {
	cols, lines := img.Rect.Dx()/samplesAcross, make([]string, img.Rect.Dy()/samplesDown)
	dither := newDitherer(cols)
	for row := range lines {
		var line strings.Builder
		line.WriteString(lineStart)
		var lastInk, lastPaper color.Color
		for col := range cols {
			c := bestCell(img, image.Pt(col*samplesAcross, row*samplesDown))
			var ink, paper color.Color = c.ink.color(), c.paper.color()
			if indexed {
				c.glyph, ink, paper = dither.next(c, col)
			}
			if ink != lastInk || paper != lastPaper {
				line.WriteString(ansi.Style{}.ForegroundColor(ink).BackgroundColor(paper).String())
			}
			line.WriteRune(c.glyph)
			lastInk, lastPaper = ink, paper
		}
		lines[row] = line.String() + ansi.ResetStyle
		dither.endRow()
	}
	return lines
}

// shades draws img without colour.
func (t look) shades(img *image.RGBA) []string {
	ramp := []rune(" ░▒▓█")
	lines := make([]string, img.Rect.Dy()/samplesDown)
	for row := range lines {
		line := make([]rune, img.Rect.Dx()/samplesAcross)
		for col := range line {
			mean := bestCell(img, image.Pt(col*samplesAcross, row*samplesDown)).mean()
			ink := int(color.GrayModel.Convert(mean.color()).(color.Gray).Y)
			if !t.dark {
				ink = 0xff - ink
			}
			line[col] = ramp[ink*len(ramp)/0x100]
		}
		lines[row] = string(line)
	}
	return lines
}
