package imaging

import (
	"cmp"
	"image"
	"math"
)

// Direction is how pictures follow one another on a sheet.
type Direction string

// The directions.
const (
	Horizontal Direction = "horizontal"
	Vertical   Direction = "vertical"
	Grid       Direction = "grid" // equal cells, each as large as the largest picture
)

// Directions lists the directions.
func Directions() []Direction { return []Direction{Horizontal, Vertical, Grid} }

// Alignment is where a picture sits in a larger cell, both across and down.
type Alignment string

// Alignments lists the alignments.
func Alignments() []Alignment { return []Alignment{"start", "center", "end"} }

// A Layout arranges pictures on one sheet.
type Layout struct {
	Direction Direction
	Columns   int // of a grid; 0 makes it about square
	Gap       int // pixels between pictures
	Align     Alignment
}

// Arrange returns the size of a sheet for pictures of these sizes, and the top left
// corner of each. It needs only sizes, so that the pictures can be loaded one at a time.
func (l Layout) Arrange(sizes []image.Point) (sheet image.Point, corners []image.Point) {
	columns := map[Direction]int{Horizontal: len(sizes), Vertical: 1, Grid: cmp.Or(l.Columns, squareColumns(len(sizes)))}[l.Direction]
	gravity, largest := l.Align.gravity(), largestSides(sizes)
	var corner image.Point
	for i, size := range sizes {
		cell := largest
		switch l.Direction {
		case Horizontal:
			cell.X = size.X
		case Vertical:
			cell.Y = size.Y
		}
		corners = append(corners, corner.Add(gravity.Position(size, cell)))
		sheet = image.Pt(max(sheet.X, corner.X+cell.X), corner.Y+cell.Y)
		if corner.X += cell.X + l.Gap; (i+1)%columns == 0 {
			corner = image.Pt(0, sheet.Y+l.Gap)
		}
	}
	return sheet, corners
}

func squareColumns(count int) int { return int(math.Ceil(math.Sqrt(float64(count)))) }

// Stack is [Layout.Arrange] for the frames of an animation, which share one cell.
func (l Layout) Stack(sizes []image.Point) (frame image.Point, corners []image.Point) {
	frame = largestSides(sizes)
	for _, size := range sizes {
		corners = append(corners, l.Align.gravity().Position(size, frame))
	}
	return frame, corners
}

func (a Alignment) gravity() Gravity {
	return map[Alignment]Gravity{"start": "northwest", "end": "southeast"}[a]
}

func largestSides(sizes []image.Point) (largest image.Point) {
	for _, size := range sizes {
		largest = image.Pt(max(largest.X, size.X), max(largest.Y, size.Y))
	}
	return largest
}
