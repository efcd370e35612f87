package preview

import "github.com/charmbracelet/x/ansi"

// A ditherer fits cells to the indexed colours. An even cell becomes a shade glyph that
// mixes two of them, and what error is left spreads to the cells after and below.
type ditherer struct{ here, below []rgb }

func newDitherer(cols int) *ditherer { return &ditherer{make([]rgb, cols+2), make([]rgb, cols+2)} }

func (d *ditherer) endRow() {
	d.here, d.below = d.below, d.here
	clear(d.below)
}

func (d *ditherer) next(c cell, col int) (glyph rune, ink, paper ansi.IndexedColor) {
	// A cell is large enough to be seen, so passing on all of its error would speckle the picture.
	const passedOn = 0.5
	// grain is how much the contrast within a shade glyph counts against it.
	const grain = 0.06
	c.ink, c.paper = c.ink.plus(d.here[col+1]), c.paper.plus(d.here[col+1])
	want, shown := c.mean(), c
	ink, shown.ink = nearest(c.ink)
	paper, shown.paper = nearest(c.paper)

	least := c.share*c.ink.minus(shown.ink).weight() + (1-c.share)*c.paper.minus(shown.paper).weight()
	detail := c.share * (1 - c.share) * c.ink.minus(c.paper).weight() // which a shade would lose
	base, baseColor := nearest(want)
	for _, shade := range [...]cell{{glyph: '░', share: 0.25}, {glyph: '▒', share: 0.5}} {
		var other ansi.IndexedColor
		shade.paper = baseColor
		other, shade.ink = nearest(baseColor.plus(want.minus(baseColor).times(1 / shade.share)))
		if cost := detail + want.minus(shade.mean()).weight() + grain*shade.share*shade.ink.minus(shade.paper).weight(); cost < least {
			least, shown, ink, paper = cost, shade, other, base
		}
	}

	left := want.minus(shown.mean()).times(passedOn / 16)
	d.here[col+2] = d.here[col+2].plus(left.times(7))
	for i, part := range [...]float32{3, 5, 1} {
		d.below[col+i] = d.below[col+i].plus(left.times(part))
	}
	return shown.glyph, ink, paper
}

// nearest returns the closest colour of the cube or the grey ramp. The first 16 are the user's own, and unknown.
func nearest(c rgb) (ansi.IndexedColor, rgb) {
	const firstOfCube, firstGrey = 16, 232
	var index int
	var cube rgb
	for i, v := range c {
		step := 0
		if v >= 48 {
			step = min(max(int(v-35)/40, 1), 5)
			cube[i] = float32(55 + 40*step)
		}
		index = index*6 + step
	}
	step := min(max(int((3*c[0]+4*c[1]+2*c[2])/9-3)/10, 0), 23)
	if grey := (rgb{1, 1, 1}).times(float32(8 + 10*step)); c.minus(grey).weight() < c.minus(cube).weight() {
		return ansi.IndexedColor(firstGrey + step), grey
	}
	return ansi.IndexedColor(firstOfCube + index), cube
}
