// Package pixel holds the loops over rows and colours that operations and codecs share.
package pixel

import (
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
)

// Row returns the pixels of a row, counted from the picture's top.
func Row(img *image.NRGBA, y int) []byte {
	return img.Pix[y*img.Stride:][:4*img.Rect.Dx()]
}

// New returns a clear picture with its origin at zero.
func New(size image.Point) *image.NRGBA { return image.NewNRGBA(image.Rectangle{Max: size}) }

// ToNRGBA returns the picture with its origin at zero, without copying where it can.
func ToNRGBA(img image.Image) *image.NRGBA {
	bounds := img.Bounds()
	atZero := image.Rectangle{Max: bounds.Size()}
	switch src := img.(type) {
	case *image.NRGBA:
		return &image.NRGBA{Pix: src.Pix, Stride: src.Stride, Rect: atZero}
	case *image.NRGBA64: // drawing would round each colour by its alpha
		dst := image.NewNRGBA(atZero)
		InBands(atZero.Dy(), func(top, bottom int) {
			for y := top; y < bottom; y++ {
				for i, deep, row := 0, src.Pix[y*src.Stride:], Row(dst, y); i < len(row); i++ {
					row[i] = deep[2*i]
				}
			}
		})
		return dst
	case *image.RGBA:
		if Opaque(src) {
			return &image.NRGBA{Pix: src.Pix, Stride: src.Stride, Rect: atZero}
		}
		return withoutPremultiplying(src)
	case *pending:
		return src.finish()
	case *image.YCbCr:
		return JPEGCoding().ToRGB(src, nil)
	}
	dst := image.NewNRGBA(atZero)
	var target draw.Image = dst
	if Opaque(img) {
		// The standard library has its fast paths for this type.
		target = &image.RGBA{Pix: dst.Pix, Stride: dst.Stride, Rect: atZero}
	}
	InBands(atZero.Dy(), func(top, bottom int) {
		draw.Draw(target, image.Rect(0, top, atZero.Dx(), bottom), img, bounds.Min.Add(image.Pt(0, top)), draw.Src)
	})
	return dst
}

// withoutPremultiplying allows for a colour above its alpha, which lossy coding leaves and drawing would wrap to black.
func withoutPremultiplying(src *image.RGBA) *image.NRGBA {
	dst := image.NewNRGBA(image.Rectangle{Max: src.Rect.Size()})
	InBands(dst.Rect.Dy(), func(top, bottom int) {
		for y := top; y < bottom; y++ {
			for from, to := src.Pix[y*src.Stride:], Row(dst, y); len(to) >= 4; from, to = from[4:], to[4:] {
				if alpha := from[3]; alpha > 0 {
					plain := func(v byte) byte { return byte(uint32(min(v, alpha)) * 0xffff / uint32(alpha) >> 8) }
					to[0], to[1], to[2], to[3] = plain(from[0]), plain(from[1]), plain(from[2]), alpha
				}
			}
		}
	})
	return dst
}

// Opaque reports whether every pixel is solid.
func Opaque(img image.Image) bool {
	switch img := img.(type) {
	case *image.NRGBA:
		return solid(img)
	case *image.RGBA:
		return solid((*image.NRGBA)(img))
	case interface{ Opaque() bool }:
		return img.Opaque()
	}
	return false
}

// solid looks at four pixels at a time, since most operations and encoders ask.
func solid(img *image.NRGBA) bool {
	for y := range img.Rect.Dy() {
		p, all := Row(img, y), ^uint64(0)
		for ; len(p) >= 16; p = p[16:] {
			all &= binary.LittleEndian.Uint64(p) & binary.LittleEndian.Uint64(p[8:])
		}
		alpha := byte(all>>24) & byte(all>>56)
		for ; len(p) >= 4; p = p[4:] {
			alpha &= p[3]
		}
		if alpha != 255 {
			return false
		}
	}
	return true
}

// IsGrey reports whether no pixel has a hue.
func IsGrey(src *image.NRGBA) bool {
	for y := range src.Rect.Dy() {
		for p := Row(src, y); len(p) >= 4; p = p[4:] {
			if p[0] != p[1] || p[1] != p[2] {
				return false
			}
		}
	}
	return true
}

// MapRows returns a copy of src in which change has rewritten each row.
func MapRows(src *image.NRGBA, change func(y int, pixels []byte)) *image.NRGBA {
	dst := New(src.Rect.Size())
	InBands(dst.Rect.Dy(), func(top, bottom int) {
		for y := top; y < bottom; y++ {
			copy(Row(dst, y), Row(src, y))
			change(y, Row(dst, y))
		}
	})
	return dst
}

// RewriteRows is [MapRows] in place, for a picture that nobody else has seen.
func RewriteRows(img *image.NRGBA, change func(pixels []byte)) *image.NRGBA {
	InBands(img.Rect.Dy(), func(top, bottom int) {
		for y := top; y < bottom; y++ {
			change(Row(img, y))
		}
	})
	return img
}

// OnWhite returns the picture as it looks on white paper.
func OnWhite(img image.Image) *image.NRGBA {
	src := ToNRGBA(img)
	if Opaque(img) {
		return src
	}
	return MapRows(src, func(_ int, p []byte) {
		for ; len(p) >= 4; p = p[4:] {
			p[0], p[1], p[2], p[3] = Mix(255, p[0], p[3]), Mix(255, p[1], p[3]), Mix(255, p[2], p[3]), 255
		}
	})
}

// Filled returns a picture of one colour.
func Filled(size image.Point, c color.NRGBA) *image.NRGBA {
	dst := New(size)
	if c != (color.NRGBA{}) {
		for n := copy(dst.Pix, []byte{c.R, c.G, c.B, c.A}); n < len(dst.Pix); n *= 2 {
			copy(dst.Pix[n:], dst.Pix[:n])
		}
	}
	return dst
}

// Place copies src into dst with its corner at a point, cutting off what falls outside.
func Place(dst, src *image.NRGBA, at image.Point) {
	area := src.Rect.Add(at).Intersect(dst.Rect)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		copy(Row(dst, y)[4*area.Min.X:4*area.Max.X], Row(src, y-at.Y)[4*(area.Min.X-at.X):])
	}
}

// Crop cuts out a rectangle, which must lie within the picture. It converts and turns only that part.
func Crop(img image.Image, part image.Rectangle) image.Image {
	if part.Size() == img.Bounds().Size() {
		return img
	}
	stored, steps := Split(img)
	part = steps.Turn.before(part, img.Bounds().Size())
	if planes, ok := stored.(*image.YCbCr); ok && planes.Rect.Min == (image.Point{}) {
		stored, part = planesAround(planes, part)
	}
	return steps.After(ToNRGBA(ToNRGBA(stored).SubImage(part)))
}
