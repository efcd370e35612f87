package imaging

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/imaging/codec"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// trimTolerance is how far a channel may stray and still be background: a JPEG's noise, but not a pale panel.
const trimTolerance = 6

// ContentBox returns the smallest rectangle that holds all but the background, and is
// empty if there is nothing else. The background is what is clear, if any of
// the border is, and otherwise the colour that most corners have.
func ContentBox(img image.Image) image.Rectangle {
	return ContentBoxes(img, []image.Rectangle{{Max: img.Bounds().Size()}})[0]
}

// ContentBoxes returns the [ContentBox] of each cell of a sheet. The background is
// that of the whole sheet, so that a cell that one tile fills is not taken for blank.
func ContentBoxes(sheet image.Image, cells []image.Rectangle) []image.Rectangle {
	src := pixel.ToNRGBA(sheet)
	isBackground := backgroundTest(src)
	boxes := make([]image.Rectangle, len(cells))
	for i, cell := range cells {
		for y := cell.Min.Y; y < cell.Max.Y; y++ {
			p := pixel.Row(src, y)
			left, right := cell.Min.X, cell.Max.X
			for left < right && isBackground(p[4*left:]) {
				left++
			}
			for right > left && isBackground(p[4*right-4:]) {
				right--
			}
			if left < right {
				boxes[i] = boxes[i].Union(image.Rect(left, y, right, y+1))
			}
		}
	}
	return boxes
}

func backgroundTest(src *image.NRGBA) func(p []byte) bool {
	size, clearBorder := src.Rect.Size(), false
	eachBorderPixel(size, func(x, y int) { clearBorder = clearBorder || pixel.Row(src, y)[4*x+3] == 0 })
	if clearBorder {
		return func(p []byte) bool { return p[3] == 0 }
	}
	alike := func(p, q []byte) bool { return pixel.Distance(p, q) <= trimTolerance }
	top, bottom := pixel.Row(src, 0), pixel.Row(src, size.Y-1)
	corners := [][]byte{top, top[4*size.X-4:], bottom, bottom[4*size.X-4:]}
	votes := func(corner []byte) (n int) {
		for _, other := range corners {
			if alike(corner, other) {
				n++
			}
		}
		return n
	}
	background := slices.MaxFunc(corners, func(a, b []byte) int { return votes(a) - votes(b) })
	return func(p []byte) bool { return alike(p, background) }
}

// Cells divides a picture into a grid, row by row. Where a side does not divide evenly, cells differ by a pixel.
func Cells(size image.Point, columns, rows int) ([]image.Rectangle, error) {
	if columns < 1 || rows < 1 || columns > size.X || rows > size.Y {
		return nil, fmt.Errorf("%d×%d pixels cannot be sliced into %d columns and %d rows", size.X, size.Y, columns, rows)
	}
	cells := make([]image.Rectangle, 0, columns*rows)
	for y := range rows {
		for x := range columns {
			cells = append(cells, image.Rect(x*size.X/columns, y*size.Y/rows, (x+1)*size.X/columns, (y+1)*size.Y/rows))
		}
	}
	return cells, nil
}

// ApplyPixelated is [Scaling.Apply] for pixel art: each pixel is a copy of the nearest, so no new colour appears.
func (s Scaling) ApplyPixelated(img image.Image) image.Image {
	src := pixel.ToNRGBA(img)
	source := src.Rect.Size()
	size, _ := s.Size(source)
	scaled := size
	switch bothSides := s.Width > 0 && s.Height > 0; {
	case bothSides && s.Fit == FitCover:
		scaled = scaledSize(source, size.X, size.Y, math.Max)
	case bothSides && s.Fit == FitContain:
		scaled = scaledSize(source, size.X, size.Y, math.Min)
	}
	dst := pixel.New(size)
	corner := size.Sub(scaled).Div(2)
	area := image.Rectangle{Max: scaled}.Add(corner).Intersect(dst.Rect)
	nearest := func(at, from, to int) int { return (2*at + 1) * from / (2 * to) }
	pixel.InBands(area.Dy(), func(top, bottom int) {
		for y := area.Min.Y + top; y < area.Min.Y+bottom; y++ {
			p, q := pixel.Row(dst, y), pixel.Row(src, nearest(y-corner.Y, source.Y, scaled.Y))
			for x := area.Min.X; x < area.Max.X; x++ {
				*(*[4]byte)(p[4*x:]) = [4]byte(q[4*nearest(x-corner.X, source.X, scaled.X):])
			}
		}
	})
	return dst
}

// Centered returns a picture in the middle of a larger one of one colour, at a size that has passed [CheckSize].
func Centered(img image.Image, size image.Point, background color.NRGBA) image.Image {
	if size == img.Bounds().Size() {
		return OnColor(img, background)
	}
	canvas := BlankCanvas(size, background)
	canvas.paste(img, size.Sub(img.Bounds().Size()).Div(2))
	return canvas.NRGBA
}

// An Animation is a looping GIF being put together.
type Animation = codec.Animation

// NewAnimation starts one that shows each frame for the same time.
func (*Room) NewAnimation(frameTime time.Duration) *Animation {
	return &Animation{FrameTime: frameTime}
}

// The times for which an [Animation] can show a frame.
const (
	MinFrameTime = codec.MinFrameTime
	MaxFrameTime = codec.MaxFrameTime
)
