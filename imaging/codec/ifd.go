package codec

import (
	"encoding/binary"
	"io"
	"slices"
)

// Tags of TIFF, which EXIF shares.
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagOrientation     = 274
	tagSamplesPerPixel = 277
	tagPlanar          = 284
	tagSubDirectories  = 330
	tagExtraSamples    = 338
	tagSampleFormat    = 339
	tagThumbnail       = 513
	tagThumbnailSize   = 514
	tagXMP             = 700
	tagIPTC            = 33723
	tagEXIF            = 34665
	tagProfile         = 34675
	tagGPS             = 34853
	tagLayers          = 37724
	tagColorSpace      = 40961
	tagEXIFWidth       = 40962
	tagEXIFHeight      = 40963
	tagInterop         = 40965
	tagDNGVersion      = 50706
)

const (
	entrySize = 12
	typeShort = 3
	typeLong  = 4
)

// A directory is a table of tagged values in a TIFF or EXIF file. Damaged
// metadata counts as absent, as it does in a browser.
type directory struct {
	file    *io.SectionReader
	order   binary.ByteOrder
	offset  int64
	entries []entry
	next    int64 // the following directory, or 0
}

type entry struct {
	tag, kind uint16
	count     uint32
	value     span
}

// valueLayout returns the size of a type's values, and of the numbers that they are made of.
func valueLayout(kind uint16) (size, number int) {
	switch kind {
	case typeShort, 8:
		return 2, 2
	case typeLong, 9, 11, 13:
		return 4, 4
	case 5, 10: // fractions
		return 8, 4
	case 12:
		return 8, 8
	}
	return 1, 1
}

func firstDirectory(r *io.SectionReader) directory {
	d := directory{file: r, order: binary.BigEndian}
	if hasAt(r, 0, "II") {
		d.order = binary.LittleEndian
	}
	return d.at(d.long(4))
}

func (d directory) long(offset int64) int64 {
	data, err := readAt(d.file, offset, 4)
	if err != nil {
		return 0
	}
	return int64(d.order.Uint32(data))
}

// at reads another directory of the same file.
func (d directory) at(offset int64) directory {
	found := directory{file: d.file, order: d.order, offset: offset}
	count, err := readAt(d.file, offset, 2)
	if err != nil || offset == 0 {
		return found
	}
	table, _ := readAt(d.file, offset+2, int64(d.order.Uint16(count))*entrySize)
	for raw := range slices.Chunk(table, entrySize) {
		e := entry{tag: d.order.Uint16(raw), kind: d.order.Uint16(raw[2:]), count: d.order.Uint32(raw[4:])}
		size, _ := valueLayout(e.kind)
		e.value = span{offset: found.linkOffset() + 8, size: int64(size) * int64(e.count)}
		if e.value.size > 4 {
			e.value.offset = int64(d.order.Uint32(raw[8:]))
		}
		found.entries = append(found.entries, e)
	}
	if len(table) > 0 {
		found.next = d.long(found.linkOffset())
	}
	return found
}

// linkOffset is where the table ends, and names the following one.
func (d directory) linkOffset() int64 { return d.offset + 2 + entrySize*int64(len(d.entries)) }

func (d directory) find(tag uint16) entry {
	if i := slices.IndexFunc(d.entries, func(e entry) bool { return e.tag == tag }); i >= 0 {
		return d.entries[i]
	}
	return entry{}
}

func (d directory) has(tag uint16) bool     { return d.find(tag).count > 0 }
func (d directory) bytes(tag uint16) []byte { return d.find(tag).value.read(d.file) }

// number returns a tag's first value, or 0.
func (d directory) number(tag uint16) int {
	e := d.find(tag)
	size, _ := valueLayout(e.kind)
	data, err := readAt(d.file, e.value.offset, min(int64(size), e.value.size))
	switch {
	case err == nil && len(data) == 2:
		return int(d.order.Uint16(data))
	case err == nil && len(data) == 4:
		return int(d.order.Uint32(data))
	}
	return 0
}

// sub reads the directory that a tag points to.
func (d directory) sub(tag uint16) directory { return d.at(int64(d.number(tag))) }

func (d directory) longBytes(v int64) []byte {
	data := make([]byte, 4)
	d.order.PutUint32(data, uint32(v))
	return data
}
