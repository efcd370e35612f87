package imaging

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/png"
	"io"
	"testing"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// newRoom starts empty, and grows to what a test does in it.
func newRoom(t testing.TB) *Room {
	t.Helper()
	room, err := new(Gate).Reserve(t.Context(), Work{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(room.Release)
	return room
}

func mustEncode(t testing.TB, img image.Image, f Format) []byte {
	t.Helper()
	data, err := newRoom(t).encoded(img, f, 0)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustDecode(t testing.TB, data []byte) *image.NRGBA {
	t.Helper()
	img, _, err := newRoom(t).Decode(section(data))
	if err != nil {
		t.Fatal(err)
	}
	return pixel.ToNRGBA(img)
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func TestICOHoldsEachSize(t *testing.T) {
	var ico bytes.Buffer
	if err := newRoom(t).EncodeICO(&ico, imagetest.Scene(300, 200), []int{16, 256, 48}); err != nil {
		t.Fatal(err)
	}
	for i, side := range []int{16, 256, 48} {
		entry := ico.Bytes()[6+16*i:]
		icon, err := png.Decode(bytes.NewReader(ico.Bytes()[binary.LittleEndian.Uint32(entry[12:]):][:binary.LittleEndian.Uint32(entry[8:])]))
		if err != nil || icon.Bounds().Size() != image.Pt(side, side) || entry[0] != byte(side) {
			t.Errorf("entry %d is wrong: %v", i, err)
		}
	}
	if got := mustDecode(t, ico.Bytes()).Rect.Dx(); got != 256 {
		t.Errorf("read the icon of %d pixels, not the largest", got)
	}
}

func TestEncodeWithinFindsTheBestQuality(t *testing.T) {
	src := imagetest.Scene(200, 150)
	data, quality, err := newRoom(t).EncodeWithin(src, JPEG, 0, 4000)
	better, _ := newRoom(t).encoded(src, JPEG, quality+1)
	if err != nil || len(data) > 4000 || len(better) <= 4000 {
		t.Errorf("quality %d takes %d bytes and the next %d: %v", quality, len(data), len(better), err)
	}
	if _, quality, _ := newRoom(t).EncodeWithin(src, JPEG, 0, 10); quality != 1 {
		t.Errorf("the smallest has quality %d", quality)
	}
}

func TestAnyFormatIsUploadedAsPNGOrJPEG(t *testing.T) {
	src := imagetest.WithWindow(131, 131)
	for _, f := range []Format{JPEG, PNG, WebP, GIF, TIFF, BMP, ICO, SVG} {
		data := mustEncode(t, src, f)
		var upload bytes.Buffer
		info, err := newRoom(t).Upload(&upload, section(data), 64)
		if err != nil || info.Format != PNG && info.Format != JPEG {
			t.Fatalf("uploaded as %v: %v", info, err)
		}
		imagetest.WantAlike(t, mustDecode(t, upload.Bytes()), Shrink(src, 64, 64), 29)
	}
}
