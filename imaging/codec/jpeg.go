package codec

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"
	"strings"

	"github.com/kovidgoyal/imaging/jpeg"
)

// JPEG markers.
const (
	markerSOF0  = 0xc0
	markerSOF2  = 0xc2
	markerDHT   = 0xc4
	markerSOF15 = 0xcf
	markerRST0  = 0xd0
	markerSOI   = 0xd8
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerDRI   = 0xdd
	markerAPP0  = 0xe0
	markerAPP1  = 0xe1
	markerAPP2  = 0xe2
	markerC2PA  = 0xeb
	markerIPTC  = 0xed
	markerAdobe = 0xee
)

const (
	jpegEnd   = "\xff\xd9"
	iccPrefix = "ICC_PROFILE\x00"
)

// A segment's span is its payload, which its marker and length precede.
type segment struct {
	marker byte
	span
}

func (s segment) start() int64 { return s.offset - 4 }

func newSegment(marker byte, parts ...[]byte) []byte {
	payload := slices.Concat(parts...)
	return append(binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(len(payload)+2)), payload...)
}

// nextMarker finds the first marker at or after offset, stepping over padding and compressed pixels.
func nextMarker(r *io.SectionReader, offset int64) (marker byte, at int64, err error) {
	for window := make([]byte, 64); ; window = make([]byte, min(4*len(window), 16<<10)) {
		n, err := r.ReadAt(window, offset)
		if n < 2 {
			return 0, r.Size(), err
		}
		for i := 0; ; i++ {
			skip := bytes.IndexByte(window[i:n-1], 0xff)
			if skip < 0 {
				break
			}
			i += skip
			if marker := window[i+1]; marker != 0 && marker != 0xff && (marker < markerRST0 || marker > markerSOI) {
				return marker, offset + int64(i), nil
			}
		}
		offset += int64(n) - 1
	}
}

func nextSegment(r *io.SectionReader, offset int64) (segment, error) {
	marker, at, err := nextMarker(r, offset)
	if err != nil || marker == markerEOI {
		return segment{marker, span{offset: at + 2}}, err
	}
	length, err := readAt(r, at+2, 2)
	if err != nil {
		return segment{}, err
	}
	s := segment{marker, span{offset: at + 4, size: int64(binary.BigEndian.Uint16(length)) - 2}}
	if s.size < 0 || s.end() > r.Size() {
		return segment{}, errTruncated
	}
	return s, nil
}

// walkJPEG visits each segment until visit returns false or the end marker has been visited.
func walkJPEG(r *io.SectionReader, visit func(segment) bool) error {
	for offset := int64(2); ; {
		s, err := nextSegment(r, offset)
		if err != nil || !visit(s) || s.marker == markerEOI {
			return err
		}
		offset = s.end()
	}
}

type jpegFile struct {
	frame, firstScan segment
	components       int
	unit             image.Point // the pixels that are coded together
	restartInterval  int         // in units; 0 if there are no restart markers
}

func (f *jpegFile) readHeader(h *Header) error {
	sawEXIF := false
	err := walkJPEG(h.file, func(s segment) bool {
		switch {
		case s.marker == markerAPP1 && !sawEXIF && hasAt(h.file, s.offset, exifPrefix):
			h.turn, sawEXIF = exifTurn(s.read(h.file)), true
		case s.marker == markerAPP2:
			if part, ok := bytes.CutPrefix(s.read(h.file), []byte(iccPrefix)); ok && len(part) > 2 && len(h.profile) < maxMetadata {
				h.profile = append(h.profile, part[2:]...)
			}
		case s.marker == markerDRI:
			interval := fields(s.read(h.file))
			f.restartInterval = interval.next(2)
		case markerSOF0 <= s.marker && s.marker <= markerSOF15 && s.marker != markerDHT && f.frame.marker == 0:
			f.frame = s
		case s.marker == markerSOS:
			f.firstScan = s
		}
		return s.marker != markerSOS
	})
	if err != nil {
		return err
	}
	return f.readFrame(h)
}

func (f *jpegFile) readFrame(h *Header) error {
	const arithmetic = 8 // in a frame's marker
	frame := fields(f.frame.read(h.file))
	precision := frame.next(1)
	h.Height, h.Width, f.components = frame.next(2), frame.next(2), frame.next(1)
	switch {
	case f.frame.marker == 0 || f.firstScan.marker == 0:
		return errors.New("it holds no pixels")
	case f.frame.marker&arithmetic != 0:
		return unsupported("an arithmetic-coded JPEG")
	case f.frame.marker > markerSOF2:
		return unsupported("a lossless or hierarchical JPEG")
	case precision != 8:
		return unsupported(fmt.Sprintf("a %d-bit JPEG", precision))
	}
	blocks := 0
	f.unit = image.Pt(8, 8)
	for range f.components {
		sampling := frame.next(3) >> 8
		across, down := sampling>>4&15, sampling&15
		if f.components == 1 { // a lone channel is coded block by block, whatever it claims
			across, down = 1, 1
		}
		blocks, f.unit = blocks+across*down, image.Pt(max(f.unit.X, 8*across), max(f.unit.Y, 8*down))
	}
	samples := h.pixels() * int64(64*blocks) / int64(f.unit.X*f.unit.Y)
	h.Memory = h.file.Size() + 2*samples + 4*h.pixels()
	if f.frame.marker == markerSOF2 { // each coefficient is held until the last scan
		h.Memory += 3 * samples
	}
	return nil
}

func (f *jpegFile) checkWhole(h *Header) error {
	if hasAt(h.file, h.file.Size()-2, jpegEnd) {
		return nil
	}
	return walkJPEG(h.file, func(segment) bool { return true })
}

func (f *jpegFile) decode(_ context.Context, h *Header) (image.Image, error) {
	if f.checkWhole(h) != nil {
		return f.decodeWithoutEnd(h)
	}
	if img := f.decodeInParts(h); img != nil {
		return img, nil
	}
	return decodeJPEG(h.file)
}

func decodeJPEG(r *io.SectionReader) (image.Image, error) {
	img, err := jpeg.Decode(buffered(r))
	if feature, ok := errors.AsType[jpeg.UnsupportedError](err); ok && strings.Contains(string(feature), "subsampling") {
		return nil, unsupported("a JPEG with unusual chroma subsampling")
	}
	return img, err
}

// decodeWithoutEnd reads a file that has all its pixels and no end marker, as some phones write panoramas.
func (f *jpegFile) decodeWithoutEnd(h *Header) (image.Image, error) {
	var last segment
	missing := 64 * f.components // coefficients that no scan has finished
	_ = walkJPEG(h.file, func(s segment) bool {
		if s.marker == markerSOS {
			scan := fields(s.read(h.file))
			components := scan.next(1)
			scan.take(2 * components)
			if first, final, bitsLeft := scan.next(1), scan.next(1), scan.next(1)&15; f.frame.marker != markerSOF2 {
				missing -= 64 * components
			} else if bitsLeft == 0 {
				missing -= (final - first + 1) * components
			}
			last = s
		}
		return missing > 0
	})
	if missing > 0 {
		return nil, errTruncated
	}
	_, end, _ := nextMarker(h.file, last.end())
	img, err := decodeJPEG(replaced(h.file, end, h.file.Size()-end, []byte(jpegEnd)))
	if err != nil {
		return nil, errTruncated
	}
	return img, nil
}
