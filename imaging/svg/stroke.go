package svg

import (
	"cmp"
	"math"
	"strings"

	"github.com/srwiley/rasterx"
	"golang.org/x/image/math/fixed"
)

// stroke adds the edges of a path's stroke to a shape.
func (c *compiler) stroke(to *shape, p *path, bounds box, length float64, at place) {
	s := at.style
	width := c.length(cmp.Or(s.inherited("stroke-width"), "1"), at.diagonal(), s)
	if width <= 0 {
		return
	}
	// The stroker works in fixed point, so it gets coordinates that start at the
	// path's corner, and are scaled to be much finer than a pixel or the pen.
	// It flattens curves in those units, so past what shows, a finer scale only multiplies the lines.
	const reach = 1 << 20
	miterLimit := min(c.length(cmp.Or(s.inherited("stroke-miterlimit"), "4"), 1, s), 100)
	pixels := stretch(at.matrix) // to one unit
	scale := min(max(4*pixels, 4/width, min(64/width, 16*pixels)), reach/(bounds.size().x+bounds.size().y+width), 4096/width)
	in := rasterx.Identity.Scale(scale, scale).Translate(-bounds.min.x, -bounds.min.y)
	fix := func(p point) fixed.Point26_6 { return rasterx.ToFixedP(in.Transform(p.x, p.y)) }

	join := map[string]rasterx.JoinMode{"round": rasterx.Round, "bevel": rasterx.Bevel}[s.inherited("stroke-linejoin")]
	ends := rasterx.ButtCap
	switch s.inherited("stroke-linecap") {
	case "round":
		ends = rasterx.RoundCap
	case "square":
		ends = rasterx.SquareCap
	}
	dashes, offset := c.dashes(length, scale, at)
	pen := rasterx.NewDasher(0, 0, &edgeScanner{matrix: at.matrix.Mult(in.Invert()), line: func(a, b point) { c.addEdge(to, a, b) }})
	pen.SetStroke(fixed.Int26_6(width*scale*64), fixed.Int26_6(miterLimit*64), ends, ends, nil, cmp.Or(join, rasterx.Miter), dashes, offset)
	for i, seg := range p.segments {
		switch {
		case c.stopped():
			return
		case seg.verb == moveTo:
			pen.Stop(false)
			pen.Start(fix(seg.to))
		case seg.verb == lineTo, seg.verb == closePath && p.segments[i-1].verb == moveTo: // which is a dot
			pen.Line(fix(seg.to))
		case seg.verb == curveTo:
			pen.CubeBezier(fix(seg.c1), fix(seg.c2), fix(seg.to))
		default:
			pen.Stop(true)
		}
	}
	pen.Stop(false)
}

// dashes returns the dash pattern and its offset, scaled, for a path of the given length.
func (c *compiler) dashes(length, scale float64, at place) (dashes []float64, offset float64) {
	var period float64
	for field := range strings.FieldsSeq(strings.ReplaceAll(at.style.inherited("stroke-dasharray"), ",", " ")) {
		dash := c.length(field, at.diagonal(), at.style)
		if dash < 0 {
			return nil, 0
		}
		dashes, period = append(dashes, min(dash*scale, 1<<24)), period+dash
	}
	switch {
	case period == 0:
		return nil, 0
	case at.style.own("pathLength") != "":
		c.refuse("dashes with pathLength")
	case length/period*float64(len(dashes)) > maxEdges/8 || period*scale < 1:
		c.fail(errTooManyEdges())
	}
	period *= 2 // a pattern of odd length swaps dashes and gaps each time round
	offset = math.Mod(c.length(at.style.inherited("stroke-dashoffset"), at.diagonal(), at.style), period)
	if offset < 0 {
		offset += period
	}
	return dashes, min(offset*scale, 1<<24)
}

// edgeScanner takes the stroker's lines in place of a rasteriser.
type edgeScanner struct {
	rasterx.Scanner // for the methods that a stroker never calls

	matrix matrix
	at     point
	line   func(from, to point)
}

func (e *edgeScanner) SetBounds(int, int) {}
func (e *edgeScanner) SetWinding(bool)    {}
func (e *edgeScanner) Clear()             {}

func (e *edgeScanner) Start(p fixed.Point26_6) {
	e.at = point{float64(p.X) / 64, float64(p.Y) / 64}.through(e.matrix)
}

func (e *edgeScanner) Line(p fixed.Point26_6) {
	from := e.at
	e.Start(p)
	e.line(from, e.at)
}
