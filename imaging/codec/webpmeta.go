package codec

import (
	"bytes"
	"io"
	"slices"
)

func (f *webpFile) readMetadata(h *Header, m *metadata) {
	_ = walkWebP(h.file, func(chunk span) { // what was read before any damage is kept
		switch chunk.kind {
		case "EXIF":
			m.exif = bytes.TrimPrefix(chunk.read(h.file), []byte(exifPrefix))
		case "XMP ":
			m.xmp = chunk.read(h.file)
		case "C2PA":
			m.lose(lostCredentials)
		}
	})
}

func (f *webpFile) embed(h *Header, m *metadata) *io.SectionReader {
	out := splice{source: h.file}
	if rewriteWebP(h, &out, m.exif, m.xmp) != nil {
		return h.file
	}
	m.exif, m.xmp = nil, nil
	return out.file()
}

// rewriteWebP gives a still picture this metadata in place of its own.
func rewriteWebP(h *Header, out *splice, exif, xmp []byte) error {
	const hasProfile, hasAlpha, hasEXIF, hasXMP = 0x20, 0x10, 0x08, 0x04
	var flags byte
	chunks := splice{source: h.file}
	err := walkWebP(h.file, func(chunk span) {
		switch chunk.kind {
		case "ICCP":
			flags |= hasProfile
		case "ALPH":
			flags |= hasAlpha
		case "VP8L": // its header's flag for alpha is in the same place
			if start, err := readAt(h.file, chunk.offset, 5); err == nil {
				flags |= start[4] & hasAlpha
			}
		case "VP8 ":
		default:
			return
		}
		chunks.keep(chunk.offset-8, chunk.end())
		chunks.add(make([]byte, chunk.size%2))
	})
	add := func(kind string, flag byte, data []byte) {
		if len(data) > 0 {
			flags |= flag
			chunks.add([]byte(kind), littleEndian(uint32(len(data))), data, make([]byte, len(data)%2))
		}
	}
	add("EXIF", hasEXIF, exif)
	add("XMP ", hasXMP, xmp)
	var extended []byte
	if size := h.storedSize(); hasAt(h.file, 12, "VP8X") || len(exif)+len(xmp) > 0 {
		extended = slices.Concat([]byte("VP8X"), littleEndian(10), littleEndian(uint32(flags)), littleEndian(uint32(size.X - 1))[:3], littleEndian(uint32(size.Y - 1))[:3])
	}
	out.add([]byte("RIFF"), littleEndian(uint32(int64(4+len(extended))+chunks.size)), []byte("WEBP"), extended)
	out.append(&chunks, 0, chunks.size)
	return err
}
