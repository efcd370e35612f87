package pixel

import "image"

// A Turn is one of the eight ways to rotate and mirror a picture by quarter
// turns. Its transposition comes first, and then its mirrorings.
type Turn uint8

// The turns. The zero value leaves a picture alone.
const (
	MirrorX   Turn = 1 << iota // left to right
	MirrorY                    // top to bottom
	Transpose                  // rows become columns
)

// Clockwise returns a number of quarter turns, which may be negative.
func Clockwise(quarters int) Turn {
	return [...]Turn{0, Transpose | MirrorX, MirrorX | MirrorY, Transpose | MirrorY}[quarters&3]
}

// Then returns the one turn that does t and afterwards next.
func (t Turn) Then(next Turn) Turn {
	if next.SwapsSides() {
		t = t&Transpose | t&MirrorX<<1 | t&MirrorY>>1
	}
	return t ^ next
}

// SwapsSides reports whether width and height change places.
func (t Turn) SwapsSides() bool { return t&Transpose != 0 }

// Size returns a picture's size after the turn, or before it.
func (t Turn) Size(size image.Point) image.Point {
	if t.SwapsSides() {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// before returns where a part of a turned picture of this size was.
func (t Turn) before(part image.Rectangle, size image.Point) image.Rectangle {
	if t&MirrorX != 0 {
		part.Min.X, part.Max.X = size.X-part.Max.X, size.X-part.Min.X
	}
	if t&MirrorY != 0 {
		part.Min.Y, part.Max.Y = size.Y-part.Max.Y, size.Y-part.Min.Y
	}
	return image.Rectangle{Min: t.Size(part.Min), Max: t.Size(part.Max)}
}

// Apply returns a turned copy of a picture.
func (t Turn) Apply(img image.Image) *image.NRGBA {
	if _, ok := img.(*image.YCbCr); !ok {
		img = ToNRGBA(img)
	}
	size := img.Bounds().Size()
	dst := New(t.Size(size))
	// Where the source's first pixel lands, and how far a step right or down in the source moves it.
	origin, right, down := 0, 4, dst.Stride
	if t&MirrorX != 0 {
		origin, right = origin+4*(dst.Rect.Dx()-1), -right
	}
	if t&MirrorY != 0 {
		origin, down = origin+dst.Stride*(dst.Rect.Dy()-1), -down
	}
	if t.SwapsSides() {
		right, down = down, right
	}
	InBands(size.Y, func(top, bottom int) {
		// Sixteen rows become one cache line of each column.
		const batch = 16
		read, rows := RowReader(img), New(image.Pt(size.X, min(batch, size.Y)))
		for y := top; y < bottom; y += batch {
			count := min(batch, bottom-y)
			for i := range count {
				read(Row(rows, i), y+i)
			}
			if t.SwapsSides() {
				for x := range size.X {
					scatter(dst.Pix, origin+x*right+y*down, down, rows.Pix[4*x:], rows.Stride, count)
				}
				continue
			}
			for i := range count {
				scatter(dst.Pix, origin+(y+i)*down, right, Row(rows, i), 4, size.X)
			}
		}
	})
	return dst
}

// scatter copies count pixels, each a step after the last on either side.
func scatter(dst []byte, at, step int, src []byte, srcStep, count int) {
	if step == 4 && srcStep == 4 {
		copy(dst[at:], src[:4*count])
		return
	}
	for from := 0; count > 0; at, from, count = at+step, from+srcStep, count-1 {
		*(*[4]byte)(dst[at:]) = [4]byte(src[from:])
	}
}

// RowReader returns a function, for one goroutine, that fills pixels with row y.
// It converts a JPEG's planes a row at a time.
func RowReader(img image.Image) func(pixels []byte, y int) {
	if planes, ok := img.(*image.YCbCr); ok {
		return JPEGCoding().RowConverter(planes)
	}
	src := ToNRGBA(img)
	return func(pixels []byte, y int) { copy(pixels, Row(src, y)) }
}
