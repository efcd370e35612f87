package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"slices"

	ops "github.com/disintegration/imaging"
	"golang.org/x/image/tiff"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// orientation is the EXIF value, 1 to 8, that says how to turn a stored
// picture upright. Any other value leaves it alone.
type orientation int

func (o orientation) turns() bool      { return o >= 2 && o <= 8 }
func (o orientation) swapsSides() bool { return o >= 5 && o <= 8 }

func (o orientation) apply(img image.Image) image.Image {
	if !o.turns() {
		return img
	}
	turns := [...]func(image.Image) *image.NRGBA{
		2: ops.FlipH, 3: ops.Rotate180, 4: ops.FlipV,
		5: ops.Transpose, 6: ops.Rotate270, 7: ops.Transverse, 8: ops.Rotate90,
	}
	return turns[o](pixel.ToNRGBA(img))
}

// tiffTags are the few entries of a TIFF or EXIF directory that affect how a picture looks.
type tiffTags struct {
	compression int
	orientation orientation
	profile     span
}

// readTIFFTags reads the first directory. Damaged metadata counts as absent, as it does in a browser.
func readTIFFTags(r *io.SectionReader) (tags tiffTags) {
	start, err := readAt(r, 0, 8)
	if err != nil {
		return tags
	}
	var order binary.ByteOrder = binary.BigEndian
	if start[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := int64(order.Uint32(start[4:]))
	count, err := readAt(r, directory, 2)
	if err != nil {
		return tags
	}
	const entrySize, typeLong = 12, 4
	entries, _ := readAt(r, directory+2, int64(order.Uint16(count))*entrySize)
	for entry := range slices.Chunk(entries, entrySize) {
		value := int(order.Uint16(entry[8:]))
		if order.Uint16(entry[2:]) == typeLong {
			value = int(order.Uint32(entry[8:]))
		}
		switch order.Uint16(entry) {
		case 259:
			tags.compression = value
		case 274:
			tags.orientation = orientation(value)
		case 34675:
			tags.profile = span{offset: int64(order.Uint32(entry[8:])), size: int64(order.Uint32(entry[4:]))}
		}
	}
	return tags
}

const exifPrefix = "Exif\x00\x00"

func exifOrientation(exif []byte) orientation {
	return readTIFFTags(section(bytes.TrimPrefix(exif, []byte(exifPrefix)))).orientation
}

func (h *Header) readTIFF(r *io.SectionReader) error {
	tags := readTIFFTags(r)
	if tags.compression == 6 || tags.compression == 7 {
		return errors.New("JPEG compression inside a TIFF is not supported")
	}
	h.orientation, h.profile = tags.orientation, tags.profile.read(r)
	return h.readConfig(r, tiff.DecodeConfig)
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}
