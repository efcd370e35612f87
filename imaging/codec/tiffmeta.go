package codec

import (
	"io"
	"maps"
	"slices"
)

// describesPicture reports whether a tag of a TIFF's first directory says something of
// the picture, such as its author, date or density, and nothing of how it is stored.
func describesPicture(tag uint16) bool {
	return slices.Contains([]uint16{
		269, 270, 271, 272, 282, 283, 285, 296, 305, 306, 315, 316, // names, resolution, date
		18246, 18249, 33432, 40091, 40092, 40093, 40094, 40095, // rating, copyright, Windows' fields
		tagIPTC, tagEXIF, tagGPS,
	}, tag)
}

func (f *tiffFile) readMetadata(_ *Header, m *metadata) {
	const tagGeoKeys = 34735
	m.tags, m.xmp = &f.first, f.first.bytes(tagXMP)
	if f.first.number(tagPhotometric) == photometricCMYK {
		m.lose("CMYK inks")
	}
	if f.first.has(tagLayers) {
		m.lose("layers")
	}
	if f.first.has(tagGeoKeys) { // they map the old pixels
		m.lose("map coordinates")
	}
}

// embed appends a first directory that has the old one's entries and the original's.
func (f *tiffFile) embed(h *Header, m *metadata) *io.SectionReader {
	w := tagWriter{directory: f.first, base: h.file.Size()}
	entries := map[uint16][]byte{}
	for i, e := range f.first.entries {
		entries[e.tag], _ = readAt(h.file, f.first.offset+2+entrySize*int64(i), entrySize)
	}
	if m.tags != nil {
		w.copyEntries(entries, *m.tags, describesPicture)
	}
	if len(m.xmp) > 0 {
		entries[tagXMP], m.xmp = w.entry(entry{tag: tagXMP, kind: 1, count: uint32(len(m.xmp))}, m.xmp), nil
	}
	first := w.table(entries)
	return replaced(replaced(h.file, h.file.Size(), 0, w.added), 4, 4, w.longBytes(first))
}

// A tagWriter collects values and directories to append to a TIFF.
type tagWriter struct {
	directory       // of that file, for its byte order
	base      int64 // its size
	added     []byte
}

// add returns the offset that data will have, which is even.
func (w *tagWriter) add(data []byte) int64 {
	w.added = append(w.added, make([]byte, (w.base+int64(len(w.added)))%2)...)
	offset := w.base + int64(len(w.added))
	w.added = append(w.added, data...)
	return offset
}

func (w *tagWriter) entry(e entry, value []byte) []byte {
	if len(value) > 4 {
		value = w.longBytes(w.add(value))
	}
	raw := make([]byte, entrySize)
	w.order.PutUint16(raw, e.tag)
	w.order.PutUint16(raw[2:], e.kind)
	w.order.PutUint32(raw[4:], e.count)
	copy(raw[8:], value)
	return raw
}

func (w *tagWriter) table(entries map[uint16][]byte) (offset int64) {
	table := make([]byte, 2)
	w.order.PutUint16(table, uint16(len(entries)))
	for _, tag := range slices.Sorted(maps.Keys(entries)) {
		table = append(table, entries[tag]...)
	}
	return w.add(append(table, 0, 0, 0, 0))
}

func (w *tagWriter) copyEntries(into map[uint16][]byte, from directory, wanted func(tag uint16) bool) {
	for _, e := range from.entries {
		if _, repeated := into[e.tag]; !wanted(e.tag) || len(w.added) > 4*maxMetadata || repeated && e.tag >= tagEXIF {
			continue
		}
		if e.tag == tagEXIF || e.tag == tagGPS {
			sub := map[uint16][]byte{}
			w.copyEntries(sub, from.sub(e.tag), func(tag uint16) bool {
				return !slices.Contains([]uint16{tagEXIF, tagGPS, tagInterop, tagEXIFWidth, tagEXIFHeight, tagColorSpace}, tag)
			})
			into[e.tag] = w.entry(entry{tag: e.tag, kind: typeLong, count: 1}, w.longBytes(w.table(sub)))
		} else if value := e.value.read(from.file); value != nil {
			if _, size := valueLayout(e.kind); from.order != w.order && e.tag != tagIPTC { // whose type says numbers, and means bytes
				for number := range slices.Chunk(value, size) {
					slices.Reverse(number)
				}
			}
			into[e.tag] = w.entry(e, value)
		}
	}
}
