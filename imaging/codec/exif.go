package codec

import (
	"bytes"
	"image"
	"slices"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

const exifPrefix = "Exif\x00\x00"

// orientations lists the turns that make a picture upright, by EXIF's number less one.
func orientations() []pixel.Turn {
	const x, y, t = pixel.MirrorX, pixel.MirrorY, pixel.Transpose
	return []pixel.Turn{0, x, x | y, y, t, t | x, t | x | y, t | y}
}

func (d directory) turn() pixel.Turn {
	if n := d.number(tagOrientation); n >= 1 && n <= 8 {
		return orientations()[n-1]
	}
	return 0
}

func exifTurn(exif []byte) pixel.Turn {
	return firstDirectory(section(bytes.TrimPrefix(exif, []byte(exifPrefix)))).turn()
}

// orientationEXIF is EXIF data that says nothing else.
func orientationEXIF(t pixel.Turn) []byte {
	n := byte(slices.Index(orientations(), t) + 1)
	return append([]byte("MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), n, 0, 0, 0, 0, 0, 0)
}

// updatedEXIF returns EXIF data for an upright sRGB picture of a new size. Nothing
// moves, since makers' notes hold offsets of their own. The thumbnail is wiped:
// it shows what an edit may have been meant to remove.
func updatedEXIF(exif []byte, size image.Point) []byte {
	exif = bytes.Clone(exif)
	first := firstDirectory(section(exif))
	set := func(d directory, tag uint16, value int) {
		if e := d.find(tag); e.value.size == 2 {
			d.order.PutUint16(exif[e.value.offset:], uint16(value))
		} else if e.value.size == 4 {
			d.order.PutUint32(exif[e.value.offset:], uint32(value))
		}
	}
	const upright, sRGB = 1, 1
	details := first.sub(tagEXIF)
	set(first, tagOrientation, upright)
	set(first, tagWidth, size.X)
	set(first, tagHeight, size.Y)
	set(details, tagEXIFWidth, size.X)
	set(details, tagEXIFHeight, size.Y)
	set(details, tagColorSpace, sRGB)
	if first.next != 0 {
		thumbnail := first.at(first.next)
		start := min(thumbnail.number(tagThumbnail), len(exif))
		end := min(start+thumbnail.number(tagThumbnailSize), len(exif))
		clear(exif[start:end])
		clear(exif[first.linkOffset():][:4])
		if end == len(exif) && int64(start) > first.linkOffset() {
			return exif[:start]
		}
	}
	return exif
}
