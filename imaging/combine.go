package imaging

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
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

// A Layout arranges pictures on one sheet.
type Layout struct {
	Direction  Direction
	Columns    int     // of a grid; 0 makes it about square
	Gap        int     // pixels between pictures
	Align      Gravity // of a picture in a larger cell
	Background color.NRGBA
}

// Arrange returns an empty sheet for pictures of these sizes, and the place of
// each. It needs only sizes, so that the pictures can be loaded one at a time.
func (l Layout) Arrange(sizes []image.Point) (Canvas, []image.Rectangle, error) {
	if l.Gap < 0 || l.Gap > MaxSide || l.Columns < 0 {
		return Canvas{}, nil, fmt.Errorf("the gap must be from 0 to %d, and columns at least 1", MaxSide)
	}
	var columns int
	switch l.Direction {
	case Horizontal:
		columns = len(sizes)
	case Vertical:
		columns = 1
	case Grid:
		columns = cmp.Or(l.Columns, squareColumns(len(sizes)))
	default:
		return Canvas{}, nil, fmt.Errorf("%q is not a direction; use horizontal, vertical or grid", l.Direction)
	}
	var largest, corner, extent image.Point
	for _, size := range sizes {
		largest = image.Pt(max(largest.X, size.X), max(largest.Y, size.Y))
	}
	places := make([]image.Rectangle, len(sizes))
	for i, size := range sizes {
		cell := largest
		switch l.Direction {
		case Horizontal:
			cell.X = size.X
		case Vertical:
			cell.Y = size.Y
		}
		places[i] = image.Rectangle{Max: size}.Add(corner).Add(l.Align.Position(size, cell))
		extent = image.Pt(max(extent.X, corner.X+cell.X), corner.Y+cell.Y)
		if corner.X += cell.X + l.Gap; (i+1)%columns == 0 {
			corner = image.Pt(0, extent.Y+l.Gap)
		}
	}
	if err := CheckSize(extent.X, extent.Y); err != nil {
		return Canvas{}, nil, err
	}
	return Canvas{filled(extent, l.Background)}, places, nil
}

func squareColumns(count int) int { return int(math.Ceil(math.Sqrt(float64(count)))) }
