package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func wantPages(t *testing.T, data []byte, want []image.Image, floor float64) {
	t.Helper()
	h := mustHeader(t, data)
	pages := h.SplitPages()
	if h.Pages != len(want) || len(pages) != len(want) {
		t.Fatalf("%d pages split into %d, want %d", h.Pages, len(pages), len(want))
	}
	for i, page := range pages {
		imagetest.WantAlike(t, mustDecode(t, readAll(t, page)), want[i], floor)
	}
}

// A testPage is one strip of pixels, and tags besides those that say where it is.
type testPage struct {
	size   image.Point
	pixels []byte
	tags   map[uint16]uint16
}

func tiffOf(order binary.ByteOrder, pages ...testPage) []byte {
	w := tagWriter{directory: directory{order: order}}
	w.add([]byte(map[binary.ByteOrder]string{binary.BigEndian: "MM\x00*....", binary.LittleEndian: "II*\x00...."}[order]))
	link := 4
	for _, page := range pages {
		tags := map[uint16]uint16{
			tagWidth: uint16(page.size.X), tagHeight: uint16(page.size.Y), tagBitsPerSample: 8, tagPhotometric: photometricBlackIsZero,
			273: uint16(w.add(page.pixels)), 279: uint16(len(page.pixels)),
		}
		maps.Copy(tags, page.tags)
		entries := map[uint16][]byte{}
		for tag, v := range tags {
			values := []uint16{v}
			if tag == tagBitsPerSample {
				values = slices.Repeat(values, int(max(tags[tagSamplesPerPixel], 1)))
			}
			value, _ := binary.Append(nil, order, values)
			entries[tag] = w.entry(entry{tag: tag, kind: typeShort, count: uint32(len(values))}, value)
		}
		offset := w.table(entries)
		copy(w.added[link:], w.longBytes(offset))
		link = len(w.added) - 4
	}
	return w.added
}

func greyPage(size image.Point, level byte, tags map[uint16]uint16) testPage {
	return testPage{size, bytes.Repeat([]byte{level}, size.X*size.Y), tags}
}

func TestEveryPageOfATIFFIsReadAndNoThumbnail(t *testing.T) {
	wide, tall := image.Pt(5, 3), image.Pt(3, 5)
	data := tiffOf(binary.BigEndian, greyPage(wide, 10, nil), greyPage(image.Pt(1, 1), 99, map[uint16]uint16{tagSubfileType: 1}),
		greyPage(wide, 200, map[uint16]uint16{tagOrientation: 6}))
	wantPages(t, data, []image.Image{pixel.Filled(wide, imagetest.RGB(10, 10, 10)), pixel.Filled(tall, imagetest.RGB(200, 200, 200))}, 99)
	if _, err := ReadHeader(section(data[:len(data)/2])); !errors.Is(err, errTruncated) {
		t.Errorf("a file without its last pages gave %v", err)
	}
}

func TestCMYKAndFaxTIFFsHaveTheirColours(t *testing.T) {
	cyan := testPage{image.Pt(1, 1), []byte{255, 0, 0, 0}, map[uint16]uint16{tagPhotometric: photometricCMYK, tagSamplesPerPixel: 4}}
	imagetest.WantColor(t, mustDecode(t, tiffOf(binary.LittleEndian, cyan)), 0, 0, imagetest.RGB(0, 255, 255), 0)
	for photometric, level := range []byte{255, 0} {
		// One row that is like the blank one above it, and the end of the block.
		fax := testPage{image.Pt(8, 1), []byte{0x80, 0x08, 0x00, 0x80}, map[uint16]uint16{tagBitsPerSample: 1, tagCompression: compressionFax4, tagPhotometric: uint16(photometric)}}
		imagetest.WantColor(t, mustDecode(t, tiffOf(binary.LittleEndian, fax)), 3, 0, imagetest.RGB(level, level, level), 0)
	}
}

// bmpOf is a picture two pixels wide and one high.
func bmpOf(info bmpInfo, table, pixels string) []byte {
	info.Width, info.Height, info.Planes = 2, 1, 1
	header, _ := binary.Append(nil, binary.LittleEndian, info)
	header = append(header[:cmp.Or(info.Size, bmpInfoSize)], table...)
	copy(header, littleEndian(cmp.Or(info.Size, bmpInfoSize)))
	return slices.Concat([]byte("BM\x00\x00\x00\x00\x00\x00\x00\x00"), littleEndian(uint32(bmpFileHeaderSize+len(header))), header, []byte(pixels))
}

func TestAPlainBMPKeepsItsAlpha(t *testing.T) {
	if got := mustDecode(t, bmpOf(bmpInfo{Bits: 32}, "", "\x00\x00\xff\x80\xff\xff\xff\xff")); !bytes.Equal(got.Pix, []byte{255, 0, 0, 128, 255, 255, 255, 255}) {
		t.Errorf("got %v", got.Pix)
	}
}

func TestBMPOfEveryEverydayKind(t *testing.T) {
	const masks, redThenWhite = "\x00\x00\xff\x00\x00\xff\x00\x00\xff\x00\x00\x00", "\x00\x00\xff\x00\xff\xff\xff\x00"
	rgb := [3]uint32{0xff0000, 0xff00, 0xff}
	for name, data := range map[string][]byte{
		"clipboard":       bmpOf(bmpInfo{Bits: 32, Compression: bmpBitFields}, masks, redThenWhite),
		"masks twice":     bmpOf(bmpInfo{Size: 108, Bits: 32, Compression: bmpBitFields, Masks: rgb}, masks, redThenWhite),
		"unused alpha":    bmpOf(bmpInfo{Size: 108, Bits: 32, Compression: bmpBitFields, Masks: rgb, AlphaMask: 0xff << 24}, "", redThenWhite),
		"5-5-5":           bmpOf(bmpInfo{Bits: 16}, "", "\x00\x7c\xff\x7f"),
		"5-6-5":           bmpOf(bmpInfo{Size: 56, Bits: 16, Compression: bmpBitFields, Masks: [3]uint32{0xf800, 0x7e0, 0x1f}}, "", "\x00\xf8\xff\xff"),
		"padded run code": bmpOf(bmpInfo{Bits: 8, Compression: bmpRLE8, Colors: 2}, redThenWhite, "\x01\x00\x03\x01\x00\x00\x00\x01"),
	} {
		if got := mustDecode(t, data); !bytes.Equal(got.Pix, []byte{255, 0, 0, 255, 255, 255, 255, 255}) {
			t.Errorf("%s: got %v", name, got.Pix)
		}
	}
}

func TestABitmapIconIsClearWhereItsMaskSays(t *testing.T) {
	bitmap := bmpOf(bmpInfo{Bits: 32}, "", "\x00\x00\xff\x00\xff\xff\xff\x00"+"\x40\x00\x00\x00")[bmpFileHeaderSize:]
	bitmap[8] = 2 // the height counts the mask
	icon := slices.Concat([]byte{0, 0, 1, 0, 1, 0, 2, 1, 0, 0, 1, 0, 32, 0}, littleEndian(uint32(len(bitmap))), littleEndian(22), bitmap)
	if got := mustDecode(t, icon); !bytes.Equal(got.Pix, []byte{255, 0, 0, 255, 0, 0, 0, 0}) {
		t.Errorf("got %v", got.Pix)
	}
}

func TestAJPEGNeedsItsPixelsButNotItsEnd(t *testing.T) {
	whole := mustEncode(t, imagetest.Scene(120, 90), JPEG)
	for _, trailer := range []string{"", "GPS 51.5N\xff\xe1\xff\xff"} {
		data := slices.Concat(whole[:len(whole)-2], []byte(trailer))
		if !imagetest.SamePixels(mustDecode(t, data), mustDecode(t, whole)) {
			t.Error("the picture changed")
		}
		if _, ok := mustHeader(t, data).Strip(); ok {
			t.Error("a trailer that nothing sets apart was passed on")
		}
	}
	if _, _, err := decode(section(whole[:len(whole)-40])); !errors.Is(err, errTruncated) {
		t.Errorf("without its last pixels: %v", err)
	}

	// A progressive picture of one grey block: a scan for its mean, and one for its detail.
	table := append([]byte{1}, make([]byte, 16)...)
	first := slices.Concat([]byte{0xff, markerSOI}, newSegment(0xdb, []byte{0}, bytes.Repeat([]byte{1}, 64)),
		newSegment(markerSOF2, []byte{8, 0, 8, 0, 8, 1, 1, 0x11, 0}), newSegment(markerDHT, []byte{0}, table, []byte{0x10}, table),
		newSegment(markerSOS, []byte{1, 1, 0, 0, 0, 0}), []byte{0x7f})
	if _, _, err := decode(section(first)); !errors.Is(err, errTruncated) {
		t.Errorf("without its last scan: %v", err)
	}
	mustDecode(t, slices.Concat(first, newSegment(markerSOS, []byte{1, 1, 0, 1, 63, 0}), []byte{0x7f}))
}

func TestAJPEGDecodedInPartsIsTheSamePicture(t *testing.T) {
	data := mustEncode(t, imagetest.Scene(4200, 301), JPEG)
	h := mustHeader(t, data)
	want, _ := decodeJPEG(section(data))
	if got := h.content.(*jpegFile).decodeInParts(h); got == nil || !imagetest.SamePixels(got, want) {
		t.Error("the parts do not make the picture")
	}
}

func TestRareKindsAreRefusedByNameWithACommand(t *testing.T) {
	tiff := func(tags map[uint16]uint16) []byte {
		return tiffOf(binary.LittleEndian, greyPage(image.Pt(2, 2), 0, tags))
	}
	jpeg := mustEncode(t, imagetest.Scene(8, 8), JPEG)
	for kind, data := range map[string][]byte{
		"planar":        tiff(map[uint16]uint16{tagPhotometric: photometricRGB, tagSamplesPerPixel: 3, tagPlanar: 2}),
		"Lab":           tiff(map[uint16]uint16{tagPhotometric: 8}),
		"4-bit":         tiff(map[uint16]uint16{tagBitsPerSample: 4}),
		"extra channel": tiff(map[uint16]uint16{tagSamplesPerPixel: 2}),
		"Zstandard":     tiff(map[uint16]uint16{tagCompression: 50000}),
		"Group 3":       tiff(map[uint16]uint16{tagBitsPerSample: 1, tagCompression: compressionFax3}),
		"RAW":           tiff(map[uint16]uint16{tagDNGVersion: 1}),
		"bit fields":    bmpOf(bmpInfo{Size: 56, Bits: 16, Compression: bmpBitFields, Masks: [3]uint32{0xf00, 0xf0, 0xf}}, "", "...."),
		"arithmetic":    bytes.Replace(jpeg, []byte{0xff, markerSOF0}, []byte{0xff, 0xc9}, 1),
		"12-bit":        bytes.Replace(jpeg, []byte{markerSOF0, 0, 17, 8}, []byte{0xc1, 0, 17, 12}, 1),
		"HDR":           heifWith("avif", newBox("colr", []byte("nclx\x00\x09\x00\x10\x00\x09\x80"))),
	} {
		_, _, err := decode(section(data))
		if named, ok := errors.AsType[*UnsupportedError](err); !ok || !strings.Contains(named.Kind, kind) || !strings.Contains(err.Error(), " INPUT ") {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestWebPIsLosslessAtQuality100(t *testing.T) {
	t.Parallel()
	src := imagetest.Scene(40, 30)
	src.SetNRGBA(9, 9, color.NRGBA{A: 128})
	if data, err := encoded(src, WebP, 100); err != nil || !imagetest.SamePixels(mustDecode(t, data), src) {
		t.Errorf("pixels changed: %v", err)
	}
}

func TestAReplacedViewReadsAsTheCopyWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, with := rapid.SliceOfN(rapid.Byte(), 1, 30).Draw(t, "data"), rapid.SliceOfN(rapid.Byte(), 0, 5).Draw(t, "with")
		from := rapid.IntRange(0, len(data)).Draw(t, "from")
		to := rapid.IntRange(from, len(data)).Draw(t, "to")
		if err := iotest.TestReader(replaced(section(data), int64(from), int64(to-from), with), slices.Concat(data[:from], with, data[to:])); err != nil {
			t.Fatal(err)
		}
	})
}
