package imaging

import (
	"image"
	"image/color"
	"image/draw"
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel calls work for each index below n, on all cores. A panic in work
// resurfaces in the caller, where it can be recovered.
func inParallel(n int, work func(i int)) {
	var (
		workers  sync.WaitGroup
		next     atomic.Int64
		panicked atomic.Pointer[any]
	)
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(&cause)
				}
			}()
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
}

// inBands divides rows among all cores, in a few bands each so that one busy core delays little.
func inBands(height int, work func(top, bottom int)) {
	bands := max(1, min(height/16, 4*runtime.GOMAXPROCS(0)))
	inParallel(bands, func(i int) { work(i*height/bands, (i+1)*height/bands) })
}

// row returns the pixels of a row, counted from the picture's top.
func row(img *image.NRGBA, y int) []byte {
	return img.Pix[y*img.Stride:][:4*img.Rect.Dx()]
}

func newNRGBA(size image.Point) *image.NRGBA { return image.NewNRGBA(image.Rectangle{Max: size}) }

// toNRGBA returns the picture with its origin at zero, without copying where it can.
func toNRGBA(img image.Image) *image.NRGBA {
	bounds := img.Bounds()
	atZero := image.Rectangle{Max: bounds.Size()}
	switch src := img.(type) {
	case *image.NRGBA:
		return &image.NRGBA{Pix: src.Pix, Stride: src.Stride, Rect: atZero}
	case *image.RGBA:
		if src.Opaque() {
			return &image.NRGBA{Pix: src.Pix, Stride: src.Stride, Rect: atZero}
		}
	case *image.YCbCr:
		return jpegCoding().toRGB(src, nil)
	}
	dst := image.NewNRGBA(atZero)
	var target draw.Image = dst
	if Opaque(img) {
		// The standard library has its fast paths for this type.
		target = &image.RGBA{Pix: dst.Pix, Stride: dst.Stride, Rect: atZero}
	}
	inBands(atZero.Dy(), func(top, bottom int) {
		draw.Draw(target, image.Rect(0, top, atZero.Dx(), bottom), img, bounds.Min.Add(image.Pt(0, top)), draw.Src)
	})
	return dst
}

// Opaque reports whether every pixel is solid.
func Opaque(img image.Image) bool {
	known, ok := img.(interface{ Opaque() bool })
	return ok && known.Opaque()
}

func isGrey(src *image.NRGBA) bool {
	for y := range src.Rect.Dy() {
		for p := row(src, y); len(p) >= 4; p = p[4:] {
			if p[0] != p[1] || p[1] != p[2] {
				return false
			}
		}
	}
	return true
}

// mapRows returns a copy of src in which change has rewritten each row.
func mapRows(src *image.NRGBA, change func(y int, pixels []byte)) *image.NRGBA {
	dst := newNRGBA(src.Rect.Size())
	inBands(dst.Rect.Dy(), func(top, bottom int) {
		for y := top; y < bottom; y++ {
			copy(row(dst, y), row(src, y))
			change(y, row(dst, y))
		}
	})
	return dst
}

// rewriteRows is mapRows in place, for a picture that nobody else has seen.
func rewriteRows(img *image.NRGBA, change func(pixels []byte)) *image.NRGBA {
	inBands(img.Rect.Dy(), func(top, bottom int) {
		for y := top; y < bottom; y++ {
			change(row(img, y))
		}
	})
	return img
}

// onWhite returns the picture as it looks on white paper.
func onWhite(img image.Image) *image.NRGBA {
	src := toNRGBA(img)
	if Opaque(img) {
		return src
	}
	return mapRows(src, func(_ int, p []byte) {
		for ; len(p) >= 4; p = p[4:] {
			p[0], p[1], p[2], p[3] = mix(255, p[0], p[3]), mix(255, p[1], p[3]), mix(255, p[2], p[3]), 255
		}
	})
}

func filled(size image.Point, c color.NRGBA) *image.NRGBA {
	dst := newNRGBA(size)
	if c != (color.NRGBA{}) {
		for n := copy(dst.Pix, []byte{c.R, c.G, c.B, c.A}); n < len(dst.Pix); n *= 2 {
			copy(dst.Pix[n:], dst.Pix[:n])
		}
	}
	return dst
}

// mix goes from a to b as share goes from 0 to 255.
func mix(a, b, share byte) byte {
	return byte((uint32(a)*uint32(255-share) + uint32(b)*uint32(share) + 127) / 255)
}

func clampByte(v int32) byte {
	if uint32(v) > 255 {
		return byte(^(v >> 31))
	}
	return byte(v)
}
