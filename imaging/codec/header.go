package codec

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/image/bmp"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Info is what a picture's header says.
type Info struct {
	Format        Format
	Width, Height int // once upright
	Animated      bool
}

// Header is what must be known about a file besides its pixels.
type Header struct {
	Info
	orientation orientation
	profile     []byte            // ICC
	coding      *pixel.Coding     // ITU-T H.273 code points
	heif        heifLayout        // AVIF and HEIC
	wrapped     *io.SectionReader // the PNG within an ICO or SVG
	firstFrame  span              // of an animated WebP
	recolored   bool              // decoding had to convert the colours
}

// storedSize is the picture's size before it is turned upright.
func (h *Header) storedSize() image.Point {
	if h.orientation.swapsSides() {
		return image.Pt(h.Height, h.Width)
	}
	return image.Pt(h.Width, h.Height)
}

// maxMetadata bounds any one piece of metadata that is read into memory.
const maxMetadata = 8 << 20

var errTruncated = errors.New("the file is cut short; save or download it again")

// ReadHeader refuses what is not a picture or is over [MaxPixels], but does
// not notice damage further into the file.
func ReadHeader(r *io.SectionReader) (h Header, err error) {
	defer recoverToError(&err)
	if h.Format, err = sniff(r); err != nil {
		return Header{}, err
	}
	switch h.Format {
	case JPEG:
		err = h.readJPEG(r)
	case PNG:
		err = h.readPNG(r)
	case WebP:
		err = h.readWebP(r)
	case GIF:
		err = h.readGIF(r)
	case TIFF:
		err = h.readTIFF(r)
	case BMP:
		err = h.readConfig(r, bmp.DecodeConfig)
	case AVIF, HEIC:
		err = h.readHEIF(r)
	case ICO:
		err = h.readICO(r)
	case SVG:
		err = h.readSVG(r)
	}
	if err != nil {
		return Header{}, decodeError(h.Format, err)
	}
	if h.orientation.swapsSides() {
		h.Width, h.Height = h.Height, h.Width
	}
	if err := CheckSize(h.Width, h.Height); err != nil {
		return Header{}, err
	}
	return h, nil
}

func sniff(r *io.SectionReader) (Format, error) {
	if r.Size() == 0 {
		return "", errors.New("the file is empty")
	}
	start, err := readAt(r, 0, min(r.Size(), 512))
	if err != nil {
		return "", err
	}
	has := func(offset int, magic string) bool {
		return len(start) > offset && bytes.HasPrefix(start[offset:], []byte(magic))
	}
	switch {
	case has(0, "\xff\xd8\xff"):
		return JPEG, nil
	case has(0, pngSignature):
		return PNG, nil
	case has(0, "RIFF") && has(8, "WEBP"):
		return WebP, nil
	case has(0, "GIF87a"), has(0, "GIF89a"):
		return GIF, nil
	case has(0, "II*\x00"), has(0, "MM\x00*"):
		return TIFF, nil
	case has(0, "II+\x00"), has(0, "MM\x00+"):
		return "", errors.New("BigTIFF is not supported; save it again as an ordinary TIFF or a PNG")
	case has(0, "BM") && has(15, "\x00\x00\x00"):
		return BMP, nil
	case has(0, svgStart):
		return SVG, nil
	case has(0, "\x00\x00\x01\x00") && has(5, "\x00") && start[4] > 0:
		return ICO, nil
	case has(4, "ftyp"):
		for brand := range slices.Chunk(start[8:max(8, min(len(start), int(start[3])))], 4) {
			switch string(brand) {
			case "avif", "avis":
				return AVIF, nil
			case "heic", "heix", "hevc", "heim", "heis":
				return HEIC, nil
			}
		}
	}
	return "", fmt.Errorf("it holds %s, not a JPEG, PNG, WebP, GIF, AVIF, HEIC, TIFF or BMP picture", mimetype.Detect(start))
}

// decodeError puts a decoder's complaint in words for the user.
func decodeError(f Format, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errTruncated) {
		return errTruncated
	}
	return fmt.Errorf("the %s data is cut short, damaged or of a kind that cannot be read (%w); save it again as PNG or JPEG", f, err)
}

func (h *Header) readConfig(r *io.SectionReader, decode func(io.Reader) (image.Config, error)) error {
	config, err := decode(fromStart(r))
	h.Width, h.Height = config.Width, config.Height
	return err
}

// fromStart returns a reader with its own position, so that callers may share r.
func fromStart(r *io.SectionReader) *io.SectionReader { return io.NewSectionReader(r, 0, r.Size()) }

// readAt returns exactly size bytes, and allocates nothing for a size that the file cannot hold.
func readAt(r *io.SectionReader, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > r.Size()-offset {
		return nil, errTruncated
	}
	data := make([]byte, size)
	if n, err := r.ReadAt(data, offset); n < len(data) {
		return nil, err
	}
	return data, nil
}

// A span is one labelled part of a file: a JPEG segment, or a PNG or RIFF chunk.
type span struct {
	kind         string
	offset, size int64 // of its payload
}

// read returns the payload, or nil if it is too large for metadata or cannot be read.
func (s span) read(r *io.SectionReader) []byte {
	if s.size > maxMetadata {
		return nil
	}
	data, _ := readAt(r, s.offset, s.size)
	return data
}
