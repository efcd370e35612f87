package codec

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
)

const (
	xmpPrefix       = "http://ns.adobe.com/xap/1.0/\x00"
	photoshopPrefix = "Photoshop 3.0\x00"
	maxSegment      = 1<<16 - 3
)

func (f *jpegFile) readMetadata(h *Header, m *metadata) {
	if f.components == 4 {
		m.lose("CMYK inks")
	}
	_ = walkJPEG(h.file, func(s segment) bool { // what was read before any damage is kept
		if s.marker == markerEOI {
			nameJPEGTrailer(io.NewSectionReader(h.file, s.offset, h.file.Size()-s.offset), m)
		} else if s.marker >= markerAPP0 {
			readJPEGSegment(s.marker, s.read(h.file), m)
		}
		return true
	})
}

func readJPEGSegment(marker byte, data fields, m *metadata) {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case marker == markerAPP0 && starts("JFIF\x00"):
		data.take(7)
		perInch := map[int]float64{1: 1, 2: 2.54}[data.next(1)]
		m.dpi = [2]float64{perInch * float64(data.next(2)), perInch * float64(data.next(2))}
	case marker == markerAPP1 && starts(exifPrefix) && m.exif == nil:
		m.exif = data[len(exifPrefix):]
	case marker == markerAPP1 && starts(xmpPrefix) && m.xmp == nil:
		m.xmp = data[len(xmpPrefix):]
	case marker == markerAPP1 && (bytes.Contains(m.xmp, []byte("GDepth:")) || bytes.Contains(m.xmp, []byte("GImage:"))):
		m.lose(lostDepthMap) // the rest of the XMP data is that, and the unedited picture
	case marker == markerAPP2 && starts("urn:iso:std:iso:ts:21496"):
		m.lose(lostGainMap)
	case marker == markerC2PA:
		m.lose(lostCredentials) // they sign the old pixels
	case marker == markerIPTC && starts(photoshopPrefix):
		m.native = append(m.native, newSegment(marker, []byte(photoshopPrefix), withoutThumbnail(data[len(photoshopPrefix):])))
	case marker != markerAPP0 && marker != markerAPP2 && marker != markerAdobe: // these describe the old pixels
		m.native = append(m.native, newSegment(marker, data))
	}
}

// withoutThumbnail filters Photoshop's resources.
func withoutThumbnail(resources fields) (kept []byte) {
	const oldThumbnail, thumbnail = 0x409, 0x40c
	for bytes.HasPrefix(resources, []byte("8BIM")) {
		whole := resources
		id := resources.next(6) & 0xffff
		resources.take(resources.next(1) | 1) // a name, padded like the data to an even length
		resources.take((resources.next(4) + 1) &^ 1)
		if id != oldThumbnail && id != thumbnail {
			kept = append(kept, whole[:len(whole)-len(resources)]...)
		}
	}
	return append(kept, resources...)
}

func nameJPEGTrailer(trailer *io.SectionReader, m *metadata) {
	const padding = 64
	data := span{size: min(trailer.Size(), maxMetadata)}.read(trailer)
	gainMap := bytes.Contains(data, []byte("hdrgm:")) || bytes.Contains(data, []byte("HDRGainMap"))
	if gainMap {
		m.lose(lostGainMap)
	}
	if bytes.Contains(data, []byte("ftyp")) || !gainMap && len(bytes.Trim(data, "\x00\xff")) > padding {
		m.lose(lostVideo)
	}
}

func (f *jpegFile) embed(h *Header, m *metadata) *io.SectionReader {
	var segments [][]byte
	// Programs believe JFIF's density before EXIF's, so a JFIF segment that has none is left out.
	if m.dpi[0] > 0 || m.exif == nil {
		jfif := []byte(jfifSegment)
		if m.dpi[0] > 0 {
			jfif[11] = 1 // inches
			binary.BigEndian.PutUint16(jfif[12:], uint16(min(math.Round(m.dpi[0]), math.MaxUint16)))
			binary.BigEndian.PutUint16(jfif[14:], uint16(min(math.Round(m.dpi[1]), math.MaxUint16)))
		}
		segments, m.dpi = append(segments, jfif), [2]float64{}
	}
	place := func(prefix string, data *[]byte) {
		if len(*data) > 0 && len(prefix)+len(*data) <= maxSegment {
			segments, *data = append(segments, newSegment(markerAPP1, []byte(prefix), *data)), nil
		}
	}
	place(exifPrefix, &m.exif)
	place(xmpPrefix, &m.xmp)
	var oldJFIF int64
	if first, _ := nextSegment(h.file, 2); first.marker == markerAPP0 {
		oldJFIF = first.end() - 2
	}
	return replaced(h.file, 2, oldJFIF, append(segments, m.native...)...)
}
