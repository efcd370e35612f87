package svg

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"
)

// linesPerPixel is how many times each row of pixels is crossed to smooth its edges.
const linesPerPixel = 16

// edge is a line from its upper end to its lower one.
type edge struct {
	top, bottom point
	winding     int
}

// shape is an area and its ink. It is filled here because x/image/vector has no
// even-odd rule, which design tools use for every shape with a hole.
type shape struct {
	edges   []edge
	evenOdd bool
	ink     *ink
	extent  image.Rectangle
}

func (s *shape) addEdge(a, b point) {
	switch sum := a.x + a.y + b.x + b.y; {
	case math.IsNaN(sum) || math.IsInf(sum, 0):
	case a.y < b.y:
		s.edges = append(s.edges, edge{a, b, 1})
	case a.y > b.y:
		s.edges = append(s.edges, edge{b, a, -1})
	}
}

// finish makes the shape ready to paint, once it has all its edges.
func (s *shape) finish(canvas image.Rectangle) *shape {
	slices.SortFunc(s.edges, func(a, b edge) int { return cmp.Compare(a.top.y, b.top.y) })
	var b box
	for _, e := range s.edges {
		b = b.with(e.top).with(e.bottom)
	}
	within := func(v float64, most int) int { return int(min(max(v, 0), float64(most))) }
	s.extent = image.Rect(within(b.min.x, canvas.Dx()), within(b.min.y, canvas.Dy()), within(math.Ceil(b.max.x), canvas.Dx()), within(math.Ceil(b.max.y), canvas.Dy()))
	return s
}

func (s *shape) bounds() image.Rectangle { return s.extent }

// crossing is where an edge meets a horizontal line.
type crossing struct {
	x    float64
	edge *edge
}

func (s *shape) paint(ctx context.Context, dst *image.RGBA) {
	area := s.extent.Intersect(dst.Rect)
	if area.Empty() {
		return
	}
	var (
		waiting   = s.edges
		crossings []crossing
		// steps holds the change in coverage from each pixel of a row to the next.
		steps = make([]float32, area.Dx()+2)
	)
	for y := area.Min.Y; y < area.Max.Y && ctx.Err() == nil; y++ {
		for line := range linesPerPixel {
			level := float64(y) + (float64(line)+0.5)/linesPerPixel
			crossings = slices.DeleteFunc(crossings, func(c crossing) bool { return c.edge.bottom.y <= level })
			for ; len(waiting) > 0 && waiting[0].top.y <= level; waiting = waiting[1:] {
				if waiting[0].bottom.y > level {
					crossings = append(crossings, crossing{edge: &waiting[0]})
				}
			}
			for i, c := range crossings {
				top, bottom := c.edge.top, c.edge.bottom
				t := (level - top.y) / (bottom.y - top.y)
				crossings[i].x = top.x*(1-t) + bottom.x*t - float64(area.Min.X)
			}
			slices.SortFunc(crossings, func(a, b crossing) int { return cmp.Compare(a.x, b.x) })
			s.cover(steps, crossings)
		}
		s.paintRow(dst, area.Min.X, y, steps)
	}
}

// cover adds the spans of one line that are inside the shape.
func (s *shape) cover(steps []float32, crossings []crossing) {
	winding, inside := 0, false
	for _, c := range crossings {
		winding += c.edge.winding
		now := winding != 0 && (!s.evenOdd || winding%2 != 0)
		if now == inside {
			continue
		}
		change := float32(1.0 / linesPerPixel)
		if inside = now; !inside {
			change = -change
		}
		pixel, part := math.Modf(min(max(c.x, 0), float64(len(steps)-2)))
		steps[int(pixel)] += change * float32(1-part)
		steps[int(pixel)+1] += change * float32(part)
	}
}

// paintRow inks a row by its coverage, and clears the steps.
func (s *shape) paintRow(dst *image.RGBA, left, y int, steps []float32) {
	row := dst.Pix[dst.PixOffset(left, y):]
	var coverage float32
	for i, step := range steps[:len(steps)-2] {
		if coverage += step; coverage > 1.0/512 {
			blend(row[4*i:4*i+4], s.ink.at(left+i, y), min(coverage, 1)*s.ink.opacity)
		}
	}
	clear(steps)
}
