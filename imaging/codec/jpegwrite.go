package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"io"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// encodeJPEG has the standard encoder write strips on all cores. They share
// its fixed tables, so restart markers join them into one baseline JPEG.
func encodeJPEG(w io.Writer, img image.Image, quality int) error {
	const block, stripBlocks = 16, 512 // the encoder's unit, in pixels a side; how many make a strip
	src := forJPEGEncoder(img)
	size := src.Bounds().Size()
	blocksAcross := (size.X + block - 1) / block
	blocksDown := max(stripBlocks/blocksAcross, 1)
	stripRows := blocksDown * block

	strips := make([]bytes.Buffer, (size.Y+stripRows-1)/stripRows)
	errs := make([]error, len(strips))
	pixel.InParallel(len(strips), func(i int) {
		errs[i] = jpeg.Encode(&strips[i], src.SubImage(image.Rect(0, i*stripRows, size.X, (i+1)*stripRows)), &jpeg.Options{Quality: quality})
	})
	if err := errors.Join(errs...); err != nil {
		return err
	}

	first := strips[0].Bytes()
	var scan segment
	err := walkJPEG(section(first), func(s segment) bool {
		if scan = s; s.marker == markerSOF0 {
			binary.BigEndian.PutUint16(first[s.offset+1:], uint16(size.Y))
		}
		return s.marker != markerSOS
	})
	if err != nil {
		return err
	}
	out := append([]byte{0xff, markerSOI}, jfifSegment...)
	out = append(out, first[2:scan.start()]...)
	out = binary.BigEndian.AppendUint16(append(out, 0xff, markerDRI, 0, 4), uint16(blocksAcross*blocksDown))
	out = append(out, first[scan.start():scan.end()]...)
	for i := range strips {
		out = append(out, strips[i].Bytes()[scan.end():]...)
		if i < len(strips)-1 {
			out[len(out)-1] = markerRST0 + byte(i%8) // in place of the strip's end marker
		}
	}
	_, err = w.Write(out)
	return err
}

type subImager interface {
	image.Image
	SubImage(image.Rectangle) image.Image
}

// forJPEGEncoder returns one of the two types that the encoder reads fastest, with its origin at zero.
func forJPEGEncoder(img image.Image) subImager {
	if planes, ok := img.(*image.YCbCr); ok && planes.Rect.Min == (image.Point{}) {
		return planes
	}
	return (*image.RGBA)(pixel.OnWhite(img))
}

// jfifSegment declares square pixels. Some programs know a JPEG only by it.
const jfifSegment = "\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
