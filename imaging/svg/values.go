package svg

import (
	"math"
	"strconv"
	"strings"

	"github.com/srwiley/rasterx"
	"github.com/tdewolff/parse/v2"
)

type (
	matrix = rasterx.Matrix2D
	point  struct{ x, y float64 }
)

func (p point) plus(q point) point    { return point{p.x + q.x, p.y + q.y} }
func (p point) minus(q point) point   { return point{p.x - q.x, p.y - q.y} }
func (p point) times(k float64) point { return point{p.x * k, p.y * k} }
func (p point) dot(q point) float64   { return p.x*q.x + p.y*q.y }

func (p point) through(m matrix) point {
	x, y := m.Transform(p.x, p.y)
	return point{x, y}
}

// box is a rectangle. The zero box holds nothing, not even a point.
type box struct {
	min, max point
	set      bool
}

func boxAt(corner, size point) box { return box{corner, corner.plus(size), true} }

func (b box) size() point { return b.max.minus(b.min) }

func (b box) with(p point) box {
	if !b.set {
		return box{p, p, true}
	}
	return box{point{min(b.min.x, p.x), min(b.min.y, p.y)}, point{max(b.max.x, p.x), max(b.max.y, p.y)}, true}
}

// withBox grows b around another box, as m places it.
func (b box) withBox(other box, m matrix) box {
	if other.set {
		for _, corner := range []point{other.min, other.max, {other.min.x, other.max.y}, {other.max.x, other.min.y}} {
			b = b.with(corner.through(m))
		}
	}
	return b
}

// unit maps the unit square onto the box.
func (b box) unit() matrix { return matrix{A: b.size().x, D: b.size().y, E: b.min.x, F: b.min.y} }

// stretch returns the most that m lengthens anything.
func stretch(m matrix) float64 {
	return (math.Hypot(m.A+m.D, m.B-m.C) + math.Hypot(m.A-m.D, m.B+m.C)) / 2
}

// numbers reads the numbers of a list or a path, which need nothing between them where a sign or a dot tells them apart.
type numbers struct {
	rest   []byte
	failed bool
}

// more skips separators, and reports whether anything is left.
func (s *numbers) more() bool {
	for len(s.rest) > 0 && (s.rest[0] == ',' || parse.IsWhitespace(s.rest[0])) {
		s.rest = s.rest[1:]
	}
	return len(s.rest) > 0 && !s.failed
}

func (s *numbers) next() float64 {
	s.more()
	n := parse.Number(s.rest)
	value, err := strconv.ParseFloat(string(s.rest[:n]), 64)
	s.rest, s.failed = s.rest[n:], s.failed || err != nil
	return value
}

func (s *numbers) point() point { return point{s.next(), s.next()} }

// flag reads an arc's 0 or 1, which the next number may follow at once.
func (s *numbers) flag() bool {
	if !s.more() || s.rest[0] != '0' && s.rest[0] != '1' {
		s.failed = true
		return false
	}
	set := s.rest[0] == '1'
	s.rest = s.rest[1:]
	return set
}

func parseNumbers(text string) (values []float64, ok bool) {
	s := numbers{rest: []byte(text)}
	for s.more() {
		values = append(values, s.next())
	}
	return values, !s.failed
}

func parseLength(text string, whole, fontSize float64) (float64, bool) {
	s := numbers{rest: []byte(text)}
	value := s.next()
	const inch = 96
	switch strings.ToLower(string(s.rest)) {
	case "", "px":
	case "%":
		value *= whole / 100
	case "em":
		value *= fontSize
	case "rem":
		value *= defaultFontSize
	case "ex":
		value *= fontSize / 2
	case "pt":
		value *= inch / 72.0
	case "pc":
		value *= inch / 6
	case "in":
		value *= inch
	case "cm":
		value *= inch / 2.54
	case "mm":
		value *= inch / 25.4
	default:
		return 0, false
	}
	return value, !s.failed
}

func parseViewBox(text string) (box, bool) {
	v, ok := parseNumbers(text)
	if !ok || len(v) != 4 || v[2] <= 0 || v[3] <= 0 {
		return box{}, false
	}
	return boxAt(point{v[0], v[1]}, point{v[2], v[3]}), true
}

// fit maps a viewBox onto a viewport, as preserveAspectRatio says.
func fit(view, port box, preserve string) matrix {
	scale := point{port.size().x / view.size().x, port.size().y / view.size().y}
	switch {
	case strings.Contains(preserve, "none"):
	case strings.Contains(preserve, "slice"):
		scale = point{1, 1}.times(max(scale.x, scale.y))
	default:
		scale = point{1, 1}.times(min(scale.x, scale.y))
	}
	share := func(axis string) float64 {
		switch {
		case strings.Contains(preserve, axis+"Min"):
			return 0
		case strings.Contains(preserve, axis+"Max"):
			return 1
		}
		return 0.5
	}
	return rasterx.Identity.
		Translate(port.min.x+share("x")*(port.size().x-view.size().x*scale.x), port.min.y+share("Y")*(port.size().y-view.size().y*scale.y)).
		Scale(scale.x, scale.y).Translate(-view.min.x, -view.min.y)
}

func parseTransform(text string) (matrix, bool) {
	const degree = math.Pi / 180
	m := rasterx.Identity
	for step := range strings.SplitSeq(text, ")") {
		if step = strings.Trim(step, ", \t\r\n"); step == "" || step == "none" {
			continue
		}
		name, list, _ := strings.Cut(step, "(")
		name = strings.TrimSpace(name)
		v, ok := parseNumbers(list)
		switch n := len(v); {
		case !ok:
			return m, false
		case name == "matrix" && n == 6:
			m = m.Mult(matrix{A: v[0], B: v[1], C: v[2], D: v[3], E: v[4], F: v[5]})
		case name == "translate" && n == 1:
			m = m.Translate(v[0], 0)
		case name == "translate" && n == 2:
			m = m.Translate(v[0], v[1])
		case name == "scale" && (n == 1 || n == 2):
			m = m.Scale(v[0], v[n-1])
		case name == "rotate" && n == 1:
			m = m.Rotate(v[0] * degree)
		case name == "rotate" && n == 3:
			m = m.Translate(v[1], v[2]).Rotate(v[0]*degree).Translate(-v[1], -v[2])
		case name == "skewX" && n == 1:
			m = m.SkewX(v[0] * degree)
		case name == "skewY" && n == 1:
			m = m.SkewY(v[0] * degree)
		default:
			return m, false
		}
	}
	return m, true
}

// parseURL splits a value of the form url(address) fallback.
func parseURL(value string) (address, fallback string, ok bool) {
	value, ok = strings.CutPrefix(value, "url(")
	address, fallback, _ = strings.Cut(value, ")")
	return strings.Trim(address, `'" `), strings.TrimSpace(fallback), ok
}
