package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// JPEG markers.
const (
	markerSOF0  = 0xc0
	markerSOF2  = 0xc2
	markerRST0  = 0xd0
	markerSOI   = 0xd8
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerDRI   = 0xdd
	markerAPP0  = 0xe0
	markerAPP1  = 0xe1
	markerAPP2  = 0xe2
	markerAdobe = 0xee
)

// nextSegment finds the first segment at or after offset, stepping over
// padding and compressed pixels.
func nextSegment(r *io.SectionReader, offset int64) (marker byte, payload span, err error) {
	var window [4096]byte
	for {
		n, err := r.ReadAt(window[:], offset)
		if n < 2 {
			return 0, span{}, err
		}
		for i := range n - 1 {
			marker := window[i+1]
			if window[i] != 0xff || marker == 0 || marker == 0xff || markerRST0 <= marker && marker <= markerSOI {
				continue
			}
			offset += int64(i) + 2
			if marker == markerEOI {
				return marker, span{offset: offset}, nil
			}
			length, err := readAt(r, offset, 2)
			if err != nil {
				return 0, span{}, err
			}
			payload = span{offset: offset + 2, size: int64(binary.BigEndian.Uint16(length)) - 2}
			if payload.size < 0 || payload.offset+payload.size > r.Size() {
				return 0, span{}, errTruncated
			}
			return marker, payload, nil
		}
		offset += int64(n) - 1
	}
}

func (h *Header) readJPEG(r *io.SectionReader) error {
	for offset := int64(2); ; {
		marker, payload, err := nextSegment(r, offset)
		if err != nil {
			return err
		}
		offset = payload.offset + payload.size
		switch {
		case marker == markerAPP1:
			if data := payload.read(r); bytes.HasPrefix(data, []byte(exifPrefix)) && h.orientation == 0 {
				h.orientation = exifOrientation(data)
			}
		case marker == markerAPP2:
			if part, ok := bytes.CutPrefix(payload.read(r), []byte("ICC_PROFILE\x00")); ok && len(part) > 2 && len(h.profile) < maxMetadata {
				h.profile = append(h.profile, part[2:]...)
			}
		case markerSOF0 <= marker && marker <= markerSOF2 && h.Width == 0:
			if frame := payload.read(r); len(frame) >= 5 {
				h.Height, h.Width = int(binary.BigEndian.Uint16(frame[1:])), int(binary.BigEndian.Uint16(frame[3:]))
			}
		case marker == markerSOS || marker == markerEOI:
			if h.Width == 0 {
				return errors.New("it is neither a baseline nor a progressive JPEG")
			}
			return nil
		}
	}
}

// stripJPEG copies only what a decoder needs. That leaves out whatever follows
// the picture too, where phones keep further images and video.
func stripJPEG(data []byte) ([]byte, error) {
	r := section(data)
	out := append(make([]byte, 0, len(data)), data[:2]...)
	inScan := false
	for offset := int64(2); ; {
		marker, payload, err := nextSegment(r, offset)
		if err != nil {
			return nil, err
		}
		if marker == markerEOI {
			if inScan {
				out = append(out, data[offset:payload.offset-2]...)
			}
			return append(out, 0xff, markerEOI), nil
		}
		start, end := payload.offset-4, payload.offset+payload.size
		if inScan {
			out = append(out, data[offset:start]...)
		}
		// JFIF and Adobe segments say what the channels mean. A longer JFIF one holds a thumbnail.
		if marker < markerAPP0 || slices.Contains([]byte{markerAPP0, markerAdobe}, marker) && payload.size <= 14 {
			out = append(out, data[start:end]...)
		}
		offset, inScan = end, marker == markerSOS
	}
}
