package svg

import (
	"math"

	"github.com/srwiley/rasterx"
)

type verb byte

const (
	moveTo verb = iota
	lineTo
	curveTo
	closePath
)

// segment ends at to. A curve is cubic, with two control points.
type segment struct {
	verb       verb
	c1, c2, to point
}

// path is an outline in its element's own coordinates.
type path struct {
	segments  []segment
	start, at point
}

func (p *path) add(s segment) {
	if n := len(p.segments); s.verb != moveTo && (n == 0 || p.segments[n-1].verb == closePath) {
		p.move(p.at)
	}
	p.segments, p.at = append(p.segments, s), s.to
}

func (p *path) move(to point) {
	p.add(segment{verb: moveTo, to: to})
	p.start = to
}

func (p *path) line(to point)          { p.add(segment{verb: lineTo, to: to}) }
func (p *path) curve(c1, c2, to point) { p.add(segment{curveTo, c1, c2, to}) }
func (p *path) close()                 { p.add(segment{verb: closePath, to: p.start}) }

func (p *path) quadratic(control, to point) {
	p.curve(p.at.plus(control.minus(p.at).times(2.0/3)), to.plus(control.minus(to).times(2.0/3)), to)
}

// arc adds part of an ellipse, as curves of at most 45° each.
func (p *path) arc(radius point, angle float64, large, sweep bool, to point) {
	if to == p.at {
		return
	}
	if radius.x == 0 || radius.y == 0 {
		p.line(to)
		return
	}
	// Work where the ellipse is a circle.
	fromCircle := rasterx.Identity.Rotate(angle).Scale(math.Abs(radius.x), math.Abs(radius.y))
	toCircle := fromCircle.Invert()
	a, b := p.at.through(toCircle), to.through(toCircle)
	half := b.minus(a).times(0.5)
	r := max(1, math.Sqrt(half.dot(half))) // an ellipse that is too small grows until it reaches
	offset := math.Sqrt(max(0, r*r/half.dot(half)-1))
	if large == sweep {
		offset = -offset
	}
	centre := a.plus(half).plus(point{-half.y, half.x}.times(offset))
	from := math.Atan2(a.y-centre.y, a.x-centre.x)
	turn := math.Atan2(b.y-centre.y, b.x-centre.x) - from
	if sweep && turn < 0 {
		turn += 2 * math.Pi
	} else if !sweep && turn > 0 {
		turn -= 2 * math.Pi
	}
	if math.IsNaN(turn) {
		p.line(to)
		return
	}
	steps := max(1, int(math.Ceil(math.Abs(turn)/(math.Pi/4))))
	step := turn / float64(steps)
	reach := 4.0 / 3 * math.Tan(step/4)
	onCircle := func(angle, alongTangent float64) point {
		sin, cos := math.Sincos(angle)
		return centre.plus(point{cos - alongTangent*sin, sin + alongTangent*cos}.times(r)).through(fromCircle)
	}
	for i := range steps {
		begin := from + float64(i)*step
		end := onCircle(begin+step, 0)
		if i == steps-1 {
			end = to
		}
		p.curve(onCircle(begin, reach), onCircle(begin+step, -reach), end)
	}
}

// roundedRect is also an ellipse, when the radius is half the size.
func roundedRect(b box, radius point) *path {
	p := &path{}
	p.move(point{b.min.x + radius.x, b.min.y})
	for _, side := range [][2]point{
		{{b.max.x - radius.x, b.min.y}, {b.max.x, b.min.y + radius.y}},
		{{b.max.x, b.max.y - radius.y}, {b.max.x - radius.x, b.max.y}},
		{{b.min.x + radius.x, b.max.y}, {b.min.x, b.max.y - radius.y}},
		{{b.min.x, b.min.y + radius.y}, p.start},
	} {
		p.line(side[0])
		p.arc(radius, 0, false, true, side[1])
	}
	p.close()
	return p
}

func ellipse(centre, radius point) *path {
	p := &path{}
	p.move(centre.plus(point{radius.x, 0}))
	for _, to := range []point{{0, radius.y}, {-radius.x, 0}, {0, -radius.y}, {radius.x, 0}} {
		p.arc(radius, 0, false, true, centre.plus(to))
	}
	p.close()
	return p
}

// parsePath reads a path's d attribute. It gives up past maxEdges segments.
func parsePath(data string) (p *path, ok bool) {
	p = &path{}
	s := numbers{rest: []byte(data)}
	var command, previous byte
	var control point // the last curve's, which a smooth curve mirrors
	for s.more() && len(p.segments) <= maxEdges {
		if next := s.rest[0]; next >= 'A' {
			command, s.rest = next, s.rest[1:]
		} else if previous == 'z' {
			return nil, false
		}
		var origin point
		if command >= 'a' {
			origin = p.at
		}
		target := func() point { return s.point().plus(origin) }
		mirrored := func(full, smooth byte) point {
			if previous == full || previous == smooth {
				return p.at.times(2).minus(control)
			}
			return p.at
		}
		kind := command | ' ' // in lower case
		switch kind {
		case 'm':
			p.move(target())
			command-- // more pairs are lines, and L comes before M
		case 'l':
			p.line(target())
		case 'h':
			p.line(point{s.next() + origin.x, p.at.y})
		case 'v':
			p.line(point{p.at.x, s.next() + origin.y})
		case 'c', 's':
			first := mirrored('c', 's')
			if kind == 'c' {
				first = target()
			}
			control = target()
			p.curve(first, control, target())
		case 'q', 't':
			if control = mirrored('q', 't'); kind == 'q' {
				control = target()
			}
			p.quadratic(control, target())
		case 'a':
			p.arc(s.point(), s.next()*math.Pi/180, s.flag(), s.flag(), target())
		case 'z':
			p.close()
		default:
			return nil, false
		}
		previous = kind
	}
	return p, !s.failed
}

// flatten calls line for each straight piece of the path as m places it. With
// closed, every subpath ends where it began.
func (p *path) flatten(m matrix, closed bool, line func(from, to point)) {
	var start, at point
	lineTo := func(to point) {
		line(at, to)
		at = to
	}
	for _, s := range p.segments {
		switch to := s.to.through(m); s.verb {
		case moveTo:
			if closed && at != start {
				lineTo(start)
			}
			start, at = to, to
		case curveTo:
			a, b, c := at, s.c1.through(m), s.c2.through(m)
			first, second := a.minus(b.times(2)).plus(c), b.minus(c.times(2)).plus(to)
			// So many pieces stay within a twentieth of a unit of the curve.
			pieces := min(512, math.Ceil(4*math.Pow(max(first.dot(first), second.dot(second)), 0.25)))
			for i := 1.0; i < pieces; i++ {
				t := i / pieces
				u := 1 - t
				lineTo(a.times(u * u * u).plus(b.times(3 * u * u * t)).plus(c.times(3 * u * t * t)).plus(to.times(t * t * t)))
			}
			lineTo(to)
		default:
			lineTo(to)
		}
	}
	if closed && at != start {
		lineTo(start)
	}
}

// measure returns the path's box and its length, finely enough for a drawing at the given scale.
func (p *path) measure(scale float64) (bounds box, length float64) {
	p.flatten(rasterx.Identity.Scale(scale, scale), false, func(from, to point) {
		bounds = bounds.with(from.times(1 / scale)).with(to.times(1 / scale))
		length += math.Hypot(to.x-from.x, to.y-from.y) / scale
	})
	return bounds, length
}
