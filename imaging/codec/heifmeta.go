package codec

import (
	"encoding/binary"
	"io"
	"maps"
	"slices"
)

const xmpType = "application/rdf+xml"

func (f *heifFile) readMetadata(h *Header, m *metadata) {
	for _, item := range f.attached("cdsc") {
		data, _ := f.data(h.file, item)
		switch exif := fields(data); {
		case item.ItemType == "Exif":
			exif.take(exif.next(4)) // what precedes the TIFF header
			m.exif = exif
		case item.ContentType == xmpType && item.ContentEncoding == "":
			m.xmp = data
		default:
			m.lose("camera data")
		}
	}
	for _, item := range f.attached("auxl") {
		if role := auxiliaryRole(item); role != roleAlpha {
			m.lose(role)
		}
	}
	if slices.ContainsFunc(f.items, func(it *heifItem) bool { return it.ItemType == "tmap" }) {
		m.lose(lostGainMap)
	}
}

// A newItem describes the primary one.
type newItem struct {
	id   uint16
	info string // its type, an empty name, and any content type
	data []byte
}

// embed appends the metadata as items, and rewrites the table of contents to list them.
func (f *heifFile) embed(h *Header, m *metadata) *io.SectionReader {
	var added []newItem
	id := uint16(slices.Max(slices.Collect(maps.Keys(f.byID))))
	if len(m.exif) > 0 {
		added = append(added, newItem{id + 1, "Exif\x00", slices.Concat(bigEndian(uint32(len(exifPrefix))), []byte(exifPrefix), m.exif)})
	}
	if len(m.xmp) > 0 {
		added = append(added, newItem{id + 2, "mime\x00" + xmpType + "\x00", m.xmp})
	}
	if links := named(f.boxes, "iref"); len(added) == 0 || links.next(1) != 0 { // no encoder of ours writes long item numbers
		return h.file
	}
	m.exif, m.xmp = nil, nil
	var data []byte
	for _, item := range added {
		data = append(data, item.data...)
	}
	// The new items' data goes right after the table. Its size does not depend on the offsets in it.
	size := int64(len(f.metaBox(added, 0, 0)))
	box := newBox("mdat", data)
	meta := f.metaBox(added, f.meta.offset+size+8, size+int64(len(box))-f.meta.size)
	return replaced(h.file, f.meta.offset, f.meta.size, meta, box)
}

// metaBox lists the added items, whose data starts at an offset, and the old ones, whose data has moved by shift.
func (f *heifFile) metaBox(added []newItem, offset, shift int64) []byte {
	short := func(v uint16) []byte { return binary.BigEndian.AppendUint16(nil, v) }
	count := short(uint16(len(f.items) + len(added)))
	infos, links := named(f.boxes, "iinf"), named(f.boxes, "iref")
	infos.take(2 + 2*min(infos.next(4)>>24, 1))
	links.take(4)

	places := slices.Concat([]byte{1, 0, 0, 0, 0x44, 0}, count) // version 1, with 4-byte offsets and lengths
	for _, item := range f.items {
		at := item.location
		places = slices.Concat(places, short(item.ItemID), short(uint16(at.ConstructionMethod)), short(0), short(uint16(len(at.Extents))))
		for _, extent := range at.Extents {
			start := int64(at.BaseOffset + extent.Offset)
			if at.ConstructionMethod == 0 && start >= f.meta.end() {
				start += shift
			}
			places = slices.Concat(places, bigEndian(uint32(start)), bigEndian(uint32(extent.Length)))
		}
	}
	for _, item := range added {
		infos = append(infos, newBox("infe", []byte{2, 0, 0, 0}, short(item.id), short(0), []byte(item.info))...)
		links = append(links, newBox("cdsc", short(item.id), short(1), short(f.primary.ItemID))...)
		places = slices.Concat(places, short(item.id), short(0), short(0), short(1), bigEndian(uint32(offset)), bigEndian(uint32(len(item.data))))
		offset += int64(len(item.data))
	}

	version := make([]byte, 4)
	boxes := [][]byte{version}
	for _, box := range f.boxes {
		switch kind := box.Type().String(); kind {
		case "iloc":
			boxes = append(boxes, newBox(kind, places))
		case "iinf":
			boxes = append(boxes, newBox(kind, version, count, infos), newBox("iref", version, links))
		case "iref":
		default:
			boxes = append(boxes, newBox(kind, body(box)))
		}
	}
	return newBox("meta", boxes...)
}
