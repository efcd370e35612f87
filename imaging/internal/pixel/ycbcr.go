package pixel

import (
	"encoding/binary"
	"image"
)

// Coding says what a file's numbers mean, in the code points of ITU-T H.273.
type Coding struct {
	Primaries, Transfer, Matrix byte
	FullRange                   bool
}

// The matrices that turn luma and chroma into RGB.
const (
	MatrixGBR    = 0 // none: the planes are green, blue and red
	MatrixBT709  = 1
	MatrixBT601  = 6
	MatrixBT2020 = 9
)

// JPEGCoding is what the standard library means by YCbCr.
func JPEGCoding() Coding { return Coding{Matrix: MatrixBT601, FullRange: true} }

// isBT601 includes the unspecified matrix, as libheif does.
func (c Coding) isBT601() bool { return c.Matrix == 2 || c.Matrix == 5 || c.Matrix == MatrixBT601 }

// IsJPEG reports whether planes in this coding mean what [image.YCbCr] says.
func (c Coding) IsJPEG() bool { return c.FullRange && c.isBT601() }

// KnownMatrix reports whether [Coding.ToRGB] converts this coding right.
func (c Coding) KnownMatrix() bool {
	return c.isBT601() || c.Matrix == MatrixBT709 || c.Matrix == MatrixBT2020 || c.Matrix == MatrixGBR && c.FullRange
}

// PlacePlanes copies src into dst with its corner at a point where chroma samples
// start, cutting off what falls outside. Both have their origin at zero and one subsampling.
func PlacePlanes(dst, src *image.YCbCr, at image.Point) {
	size, step := src.Rect.Add(at).Intersect(dst.Rect).Size(), Subsampling(dst.SubsampleRatio)
	for y := range size.Y {
		copy(dst.Y[dst.YOffset(at.X, at.Y+y):], src.Y[y*src.YStride:][:size.X])
		if y%step.Y == 0 {
			to, from, width := dst.COffset(at.X, at.Y+y), src.COffset(0, y), (size.X+step.X-1)/step.X
			copy(dst.Cb[to:], src.Cb[from:][:width])
			copy(dst.Cr[to:], src.Cr[from:][:width])
		}
	}
}

// planesAround returns a part with the margin that its chroma is interpolated from, and
// where the part lies in that. Both src and the result have their origin at zero.
func planesAround(src *image.YCbCr, part image.Rectangle) (*image.YCbCr, image.Rectangle) {
	const step = 4 // a multiple of every subsampling
	area := part.Inset(-step).Intersect(src.Rect)
	area.Min = area.Min.Div(step).Mul(step)
	around := src.SubImage(area).(*image.YCbCr)
	around.Rect = area.Sub(area.Min)
	return around, part.Sub(area.Min)
}

// ToRGB converts luma and chroma planes, with an optional alpha plane.
func (c Coding) ToRGB(src *image.YCbCr, alpha *image.Gray) *image.NRGBA {
	dst := New(src.Rect.Size())
	InBands(dst.Rect.Dy(), func(top, bottom int) {
		convert := c.RowConverter(src)
		for y := top; y < bottom; y++ {
			pixels := Row(dst, y)
			convert(pixels, y)
			if alpha != nil {
				for x, a := range alpha.Pix[y*alpha.Stride:][:len(pixels)/4] {
					pixels[4*x+3] = a
				}
			}
		}
	})
	return dst
}

// RowConverter returns a function, for one goroutine, that fills pixels with row y of src.
func (c Coding) RowConverter(src *image.YCbCr) func(pixels []byte, y int) {
	kr, kb := 0.299, 0.114
	switch c.Matrix {
	case MatrixBT709:
		kr, kb = 0.2126, 0.0722
	case MatrixBT2020:
		kr, kb = 0.2627, 0.0593
	}
	lumaGain, chromaGain, black := 65536.0, 65536.0, int32(0)
	if !c.FullRange {
		lumaGain, chromaGain, black = 65536*255/219.0, 65536*255/224.0, 16
	}
	red, blue := 2*(1-kr)*chromaGain, 2*(1-kb)*chromaGain
	k := rgbFactors{
		luma: int32(lumaGain), offset: 1<<15 - black*int32(lumaGain),
		redCr: int32(red), blueCb: int32(blue),
		greenCr: int32(red * kr / (1 - kr - kb)), greenCb: int32(blue * kb / (1 - kr - kb)),
	}
	width := src.Rect.Dx()
	cb, cr := make([]byte, width+2), make([]byte, width+2)
	convert := k.convert
	if c.Matrix == MatrixGBR {
		convert = interleaveGBR
	}
	return func(pixels []byte, y int) {
		convert(pixels, src.Y[y*src.YStride:][:width], chromaRow(cb, src, src.Cb, y), chromaRow(cr, src, src.Cr, y))
	}
}

func interleaveGBR(pixels, green, blue, red []byte) {
	for x := range green {
		*(*[4]byte)(pixels[4*x:]) = [4]byte{red[x], green[x], blue[x], 255}
	}
}

// rgbFactors are a conversion matrix in 16.16 fixed point.
type rgbFactors struct{ luma, offset, redCr, greenCr, greenCb, blueCb int32 }

func (k *rgbFactors) convert(pixels, luma, cb, cr []byte) {
	cb, cr = cb[:len(luma)], cr[:len(luma)]
	for x := range luma {
		y, u, v := int32(luma[x])*k.luma+k.offset, int32(cb[x])-128, int32(cr[x])-128
		r, g, b := (y+k.redCr*v)>>16, (y-k.greenCb*u-k.greenCr*v)>>16, (y+k.blueCb*u)>>16
		if uint32(r|g|b) > 255 {
			r, g, b = int32(Clamp(r)), int32(Clamp(g)), int32(Clamp(b))
		}
		binary.LittleEndian.PutUint32(pixels[4*x:], uint32(r|g<<8|b<<16)|0xff<<24)
	}
}

// ToVideo converts a solid picture to limited-range BT.601, with one chroma sample to four pixels.
func ToVideo(src *image.NRGBA) *image.NYCbCrA {
	dst := image.NewNYCbCrA(src.Rect, image.YCbCrSubsampleRatio420)
	width, height := src.Rect.Dx(), src.Rect.Dy()
	InBands((height+1)/2, func(top, bottom int) {
		for y := 2 * top; y < min(2*bottom, height); y++ {
			luma, alpha, row := dst.Y[y*width:][:width], dst.A[y*width:][:width], Row(src, y)
			for x := range luma {
				p := [4]byte(row[4*x:])
				luma[x], alpha[x] = byte((16839*int32(p[0])+33059*int32(p[1])+6420*int32(p[2])+16<<16+1<<15)>>16), 255
			}
		}
		for y := top; y < bottom; y++ {
			upper, lower := Row(src, 2*y), Row(src, min(2*y+1, height-1))
			cb, cr := dst.Cb[y*dst.CStride:][:dst.CStride], dst.Cr[y*dst.CStride:][:dst.CStride]
			for x := range cb {
				left, right := 8*x, 4*min(2*x+1, width-1)
				a, b, c, d := [4]byte(upper[left:]), [4]byte(upper[right:]), [4]byte(lower[left:]), [4]byte(lower[right:])
				sum := func(i int) int32 { return int32(a[i]) + int32(b[i]) + int32(c[i]) + int32(d[i]) }
				red, green, blue := sum(0), sum(1), sum(2)
				cb[x] = byte((28800*blue - 9719*red - 19081*green + 128<<18 + 1<<17) >> 18)
				cr[x] = byte((28800*red - 24116*green - 4684*blue + 128<<18 + 1<<17) >> 18)
			}
		}
	})
	return dst
}

// Subsampling returns how many pixels share one chroma sample, across and down.
func Subsampling(ratio image.YCbCrSubsampleRatio) image.Point {
	return [...]image.Point{
		image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio422: {2, 1},
		image.YCbCrSubsampleRatio420: {2, 2}, image.YCbCrSubsampleRatio440: {1, 2},
		image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
	}[ratio]
}

// chromaRow returns one chroma sample for each pixel of row y. The common
// layouts are interpolated, since repeating samples leaves steps on coloured edges.
func chromaRow(buffer []byte, src *image.YCbCr, plane []byte, y int) []byte {
	step, width := Subsampling(src.SubsampleRatio), src.Rect.Dx()
	near := plane[src.COffset(src.Rect.Min.X, src.Rect.Min.Y+y):]
	if step.X == 1 {
		return near
	}
	if step.X != 2 || src.Rect.Min != (image.Point{}) {
		for x := range width {
			buffer[x] = near[(src.Rect.Min.X%step.X+x)/step.X]
		}
		return buffer
	}
	near = near[:(width+1)/2]
	far := plane[src.COffset(0, min(max(y-1+2*(y%2), 0), src.Rect.Dy()-1)):][:len(near)]
	if step.Y == 1 {
		far = near
	}
	left := 3*uint32(near[0]) + uint32(far[0])
	buffer = buffer[:2*len(near)+1]
	for x := range near {
		right := 3*uint32(near[x]) + uint32(far[x])
		binary.LittleEndian.PutUint16(buffer[2*x:], uint16((3*left+right+8)>>4|(left+3*right+7)>>4<<8))
		left = right
	}
	buffer[2*len(near)] = byte((left + 2) >> 2)
	return buffer[1:]
}
