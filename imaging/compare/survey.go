package compare

import (
	"image"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// A grid holds one value for each cell of a picture.
type grid[T any] struct {
	image.Rectangle
	values []T
}

func newGrid[T any](pixels image.Point) grid[T] {
	size := pixels.Add(image.Pt(cellSide-1, cellSide-1)).Div(cellSide)
	return grid[T]{image.Rectangle{Max: size}, make([]T, size.X*size.Y)}
}

func (g grid[T]) at(x, y int) *T { return &g.values[y*g.Max.X+x] }

// each visits every cell, on all cores.
func (g grid[T]) each(visit func(x, y int)) {
	pixel.InBands(g.Dy(), func(top, bottom int) {
		eachPoint(image.Rect(0, top, g.Dx(), bottom), visit)
	})
}

// around returns the points within reach of x, y that lie in bounds.
func around(x, y, reach int, bounds image.Rectangle) image.Rectangle {
	return image.Rect(x-reach, y-reach, x+reach+1, y+reach+1).Intersect(bounds)
}

func eachPoint(r image.Rectangle, visit func(x, y int)) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			visit(x, y)
		}
	}
}

// A survey is a picture with what is known of each cell.
type survey struct {
	src     *image.NRGBA
	bounds  image.Rectangle
	ranges  grid[ranges]
	average grid[[4]byte] // of the cell and its neighbours
}

func newSurvey(src *image.NRGBA, size image.Point) *survey {
	s := &survey{src, image.Rectangle{Max: size}, newGrid[ranges](size), newGrid[[4]byte](size)}
	means := newGrid[[4]byte](size)
	means.each(func(cellX, cellY int) {
		var sum colorSum
		seen := s.ranges.at(cellX, cellY)
		*seen = ranges{noSpan(), noSpan()}
		eachPoint(s.cell(cellX, cellY), func(x, y int) {
			p := s.at(x, y)
			sum.add(p, 1)
			seen.lightness.add(lightness(p))
			seen.saturation.add(max(p[0], p[1], p[2]) - min(p[0], p[1], p[2]))
		})
		*means.at(cellX, cellY) = sum.mean()
	})
	means.each(func(cellX, cellY int) {
		var sum colorSum
		eachPoint(around(cellX, cellY, 1, means.Rectangle), func(x, y int) {
			sum.add(*means.at(x, y), 4>>((x-cellX)&1+(y-cellY)&1))
		})
		*s.average.at(cellX, cellY) = sum.mean()
	})
	return s
}

type colorSum struct {
	channels [4]int
	weight   int
}

func (s *colorSum) add(p [4]byte, weight int) {
	for i, v := range p {
		s.channels[i] += weight * int(v)
	}
	s.weight += weight
}

func (s *colorSum) mean() (p [4]byte) {
	for i, sum := range s.channels {
		p[i] = byte((sum + s.weight/2) / s.weight)
	}
	return p
}

func (s *survey) cell(x, y int) image.Rectangle {
	return image.Rect(x*cellSide, y*cellSide, (x+1)*cellSide, (y+1)*cellSide).Intersect(s.bounds)
}

// at returns a pixel on grey, so that the colour of a clear pixel does not count, and neither black nor white vanishes.
func (s *survey) at(x, y int) [4]byte {
	p := [4]byte(s.src.Pix[y*s.src.Stride+4*x:])
	if p[3] < 255 {
		p[0], p[1], p[2] = pixel.Mix(128, p[0], p[3]), pixel.Mix(128, p[1], p[3]), pixel.Mix(128, p[2], p[3])
	}
	return p
}

func lightness(p [4]byte) byte { return byte((77*int(p[0]) + 150*int(p[1]) + 29*int(p[2])) >> 8) }

// A span runs from the least to the most of some levels.
type span struct{ least, most byte }

func noSpan() span { return span{255, 0} }

func (s *span) add(level byte) { s.join(span{level, level}) }
func (s *span) join(t span)    { s.least, s.most = min(s.least, t.least), max(s.most, t.most) }
func (s *span) width() float64 { return float64(s.most - s.least) }

type ranges struct{ lightness, saturation span }

// edge is the contrast beside a pixel.
func (s *survey) edge(atX, atY int) float64 {
	seen := noSpan()
	eachPoint(around(atX, atY, 1, s.bounds), func(x, y int) { seen.add(lightness(s.at(x, y))) })
	return seen.width()
}

// contrast is that of lightness within a JPEG block's reach of a cell, and of saturation beside it.
func (s *survey) contrast(cellX, cellY int) (lightness, saturation float64) {
	seen := ranges{noSpan(), noSpan()}
	eachPoint(around(cellX, cellY, 2, s.ranges.Rectangle), func(x, y int) {
		seen.lightness.join(s.ranges.at(x, y).lightness)
	})
	eachPoint(around(cellX, cellY, 1, s.ranges.Rectangle), func(x, y int) {
		seen.saturation.join(s.ranges.at(x, y).saturation)
	})
	return seen.lightness.width(), seen.saturation.width()
}

// slope is the contrast between the averages around a cell.
func (s *survey) slope(cellX, cellY int) float64 {
	steepest := 0
	eachPoint(around(cellX, cellY, 1, s.average.Rectangle), func(x, y int) {
		steepest = max(steepest, pixel.Distance(s.average.at(x, y)[:], s.average.at(cellX, cellY)[:]))
	})
	return 2 * float64(steepest)
}
