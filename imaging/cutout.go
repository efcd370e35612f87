package imaging

import (
	"image"
	"image/color"
	"math"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// A Background describes the flat colour to remove from a picture.
type Background struct {
	Color      color.NRGBA // the zero value: the commonest colour of the border
	Tolerance  float64     // how far each channel may stray, in percent
	Everywhere bool        // also where the subject encloses it
}

// RemoveBackground makes the background clear, and returns the colour that it
// removed: the zero colour if none was given and the border is clear already.
// Edge pixels get the alpha and the colour that they had before they mixed with the background.
func RemoveBackground(img image.Image, b Background) (image.Image, color.NRGBA) {
	src := pixel.ToNRGBA(img)
	if b.Color.A == 0 {
		if b.Color = borderColor(src); b.Color.A == 0 {
			return src, b.Color
		}
	}
	m := matte{src: src, background: b.Color, tolerance: b.Tolerance * 255 / 100}
	m.markBackground(b.Everywhere)
	m.openPinholes()
	m.markEdges()
	return pixel.MapRows(src, func(y int, p []byte) {
		for x, depth := range m.depths[y*src.Rect.Dx():][:src.Rect.Dx()] {
			if out := p[4*x:][:4]; depth == outside {
				clear(out)
			} else if depth <= edgeWidth {
				m.unmix(out, image.Pt(x, y))
				m.despill(out, image.Pt(x, y))
			}
		}
	}), b.Color
}

// CutOut removes the background of a picture that a model was asked to draw on
// a key colour. Models drift from the colour, so the border decides the exact
// shade. If it is nothing like the key, the subject may share it, and only what
// touches the border goes. The result is of no use unless flat, which says that
// a good part of the border was background.
func CutOut(img image.Image, key color.NRGBA) (cut image.Image, flat bool) {
	src := pixel.ToNRGBA(img)
	b, least := Background{Tolerance: 10}, 0.6
	if drift := difference(borderColor(src), key); drift.dot(drift) < 150*150 {
		b, least = Background{Tolerance: 18, Everywhere: true}, 0.2
	}
	cut, _ = RemoveBackground(src, b)
	return cut, ClearBorder(cut) >= least
}

// ClearBorder returns the share, from 0 to 1, of the outermost pixels that are clear.
func ClearBorder(img image.Image) float64 {
	var cleared, all float64
	src := pixel.ToNRGBA(img)
	eachBorderPixel(src.Rect.Size(), func(x, y int) {
		if all++; src.NRGBAAt(x, y).A == 0 {
			cleared++
		}
	})
	return cleared / all
}

// A pixel's depth is its distance from the background, as far as edgeWidth.
const (
	outside   = 0
	edgeWidth = 3   // anti-aliasing mixes one pixel with the background, and JPEG's chroma two more
	enclosed  = 254 // has the background's colour, but is not known to touch it
	inside    = 255
)

type matte struct {
	src        *image.NRGBA
	background color.NRGBA
	tolerance  float64
	depths     []byte
}

type vector struct{ r, g, b float64 }

func difference(c, from color.NRGBA) vector {
	return vector{float64(c.R) - float64(from.R), float64(c.G) - float64(from.G), float64(c.B) - float64(from.B)}
}

func (v vector) dot(w vector) float64 { return v.r*w.r + v.g*w.g + v.b*w.b }
func (v vector) largest() float64     { return max(math.Abs(v.r), math.Abs(v.g), math.Abs(v.b)) }

// contrast is how a pixel differs from the background.
func (m *matte) contrast(at image.Point) vector {
	return difference(m.src.NRGBAAt(at.X, at.Y), m.background)
}

// faint reports whether a pixel is no further from the background than JPEG's ringing takes it.
func (m *matte) faint(at image.Point) bool { return m.contrast(at).largest() < 2.5*m.tolerance }

func (m *matte) depth(at image.Point) byte { return m.depths[at.Y*m.src.Rect.Dx()+at.X] }

func (m *matte) markBackground(everywhere bool) {
	width, height := m.src.Rect.Dx(), m.src.Rect.Dy()
	m.depths = make([]byte, width*height)
	near := func(v, to byte) bool { return math.Abs(float64(v)-float64(to)) <= m.tolerance }
	pixel.InBands(height, func(top, bottom int) {
		for y := top; y < bottom; y++ {
			for i, p := y*width, pixel.Row(m.src, y); len(p) >= 4; i, p = i+1, p[4:] {
				if p[3] > 0 && (!near(p[0], m.background.R) || !near(p[1], m.background.G) || !near(p[2], m.background.B)) {
					m.depths[i] = inside
				} else if !everywhere {
					m.depths[i] = enclosed
				}
			}
		}
	})
	// A flood from the border, one wave at a time, so that only its front is in memory.
	var front, next []int
	reach := func(x, y int) {
		if i := y*width + x; x >= 0 && x < width && y >= 0 && y < height && m.depths[i] == enclosed {
			m.depths[i] = outside
			next = append(next, i)
		}
	}
	for eachBorderPixel(m.src.Rect.Size(), reach); len(next) > 0; {
		front, next = next, front[:0]
		for _, i := range front {
			x, y := i%width, i/width
			reach(x-1, y)
			reach(x+1, y)
			reach(x, y-1)
			reach(x, y+1)
		}
	}
}

// openPinholes frees each lone pixel of background that ringing has cut off from
// the rest but for a corner. It would stay as a solid speck on the subject's edge.
func (m *matte) openPinholes() {
	width, d := m.src.Rect.Dx(), m.depths
	for i, depth := range d {
		// An enclosed pixel is never on the border, so it has all its neighbours.
		if depth != enclosed || min(d[i-1], d[i+1], d[i-width], d[i+width]) != inside {
			continue
		}
		at := image.Pt(i%width, i/width)
		for _, to := range [...]image.Point{{-1, -1}, {1, -1}, {-1, 1}, {1, 1}} {
			if corner := at.Add(to); m.depth(corner) == outside && (m.faint(image.Pt(corner.X, at.Y)) || m.faint(image.Pt(at.X, corner.Y))) {
				d[i] = outside
			}
		}
	}
}

// markEdges gives the pixels near the background their depth, in one sweep forwards and one back.
func (m *matte) markEdges() {
	width := m.src.Rect.Dx()
	deepen := func(i, from int) {
		if from >= 0 && from < len(m.depths) && m.depths[from] < edgeWidth && m.depths[i] != enclosed {
			m.depths[i] = min(m.depths[i], m.depths[from]+1)
		}
	}
	for y := range m.src.Rect.Dy() {
		for i := y * width; i < (y+1)*width; i++ {
			if deepen(i, i-width); i > y*width {
				deepen(i, i-1)
			}
		}
	}
	for y := m.src.Rect.Dy(); y > 0; y-- {
		for i := y*width - 1; i >= (y-1)*width; i-- {
			if deepen(i, i+width); i < y*width-1 {
				deepen(i, i+1)
			}
		}
	}
}

// unmix explains an edge pixel as some share of the subject's colour over the background.
func (m *matte) unmix(out []byte, at image.Point) {
	seen := m.contrast(at)
	source := m.purest(at)
	pure := m.contrast(source)
	if m.depth(source) == 1 && m.faint(source) {
		// A faint speck or hairline, such as JPEG leaves beside an edge: as little of as strong a colour as explains it.
		gain := 255 / pure.largest()
		pure = vector{pure.r * gain, pure.g * gain, pure.b * gain}
	}
	share := seen.dot(pure) / pure.dot(pure)
	if share >= 1 || share <= 0 {
		return
	}
	// Dividing by a small share would magnify noise, so there the neighbour's colour counts for more.
	restore := func(background byte, seen, pure float64) byte {
		return pixel.Level((float64(background) + seen*share + pure*(1-share*share)) / 255)
	}
	out[0] = restore(m.background.R, seen.r, pure.r)
	out[1] = restore(m.background.G, seen.g, pure.g)
	out[2] = restore(m.background.B, seen.b, pure.b)
	out[3] = pixel.Level(pixel.Unit(out[3]) * share)
}

// purest climbs from an edge pixel to the nearby one that is least mixed with
// the background. It stops where the colour levels off or turns into another.
func (m *matte) purest(at image.Point) image.Point {
	for steps := edgeWidth + 1 - m.depth(at); steps > 0; steps-- {
		here := m.contrast(at)
		strength := here.dot(here)
		best, bestStrength := at, strength*1.02
		for i := range 9 {
			next := at.Add(image.Pt(i%3-1, i/3-1))
			if !next.In(m.src.Rect) || m.depth(next) < m.depth(at) {
				continue
			}
			there := m.contrast(next)
			// The part of this pixel that no share of that one explains must be small.
			along, length := here.dot(there), there.dot(there)
			if along > 0 && length > bestStrength && strength-along*along/length < 0.04*length {
				best, bestStrength = next, length
			}
		}
		at = best
	}
	return at
}

// despill takes a vivid background's hue out of an edge pixel, down to what the
// subject has beside it. JPEG smears colour further than brightness, so unmixing leaves some.
func (m *matte) despill(out []byte, at image.Point) {
	full := m.cast(m.background)
	if b := m.background; full < 128 || max(b.R, b.G, b.B)-min(b.R, b.G, b.B) < 128 {
		return
	}
	own := 0
	if inner, found := m.interior(at); found {
		own = max(own, m.cast(m.src.NRGBAAt(inner.X, inner.Y)))
	}
	excess := m.cast(color.NRGBA{R: out[0], G: out[1], B: out[2]}) - own
	if excess <= 0 {
		return
	}
	for i, v := range [3]byte{m.background.R, m.background.G, m.background.B} {
		if v >= 128 {
			out[i] -= byte(excess)
		}
	}
	out[3] = pixel.Level(pixel.Unit(out[3]) * (1 - float64(excess)/float64(full)))
}

// cast is how far the channels that are high in the background exceed the others in a colour.
func (m *matte) cast(c color.NRGBA) int {
	high, low := 255, 0
	for _, channel := range [3][2]byte{{m.background.R, c.R}, {m.background.G, c.G}, {m.background.B, c.B}} {
		if channel[0] >= 128 {
			high = min(high, int(channel[1]))
		} else {
			low = max(low, int(channel[1]))
		}
	}
	return high - low
}

// interior walks from an edge pixel into the subject, unless that is too thin to have an inside.
func (m *matte) interior(at image.Point) (inner image.Point, found bool) {
	for m.depth(at) <= edgeWidth {
		from := at
		for i := range 9 {
			if next := from.Add(image.Pt(i%3-1, i/3-1)); next.In(m.src.Rect) && m.depth(next) > m.depth(at) {
				at = next
			}
		}
		if at == from {
			return at, false
		}
	}
	return at, true
}
