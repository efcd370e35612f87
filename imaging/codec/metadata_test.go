package codec

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"io"
	"slices"
	"strings"
	"testing"

	ops "github.com/disintegration/imaging"
	"github.com/klauspost/compress/zlib"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func exifWith(o int) []byte {
	return []byte("MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(o)) + "\x00\x00\x00\x00\x00\x00GPS 51.5N")
}

func withSegment(jpeg []byte, marker byte, payload []byte) []byte {
	return slices.Concat(jpeg[:2], binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(len(payload)+2)), payload, jpeg[2:])
}

func withChunk(png []byte, kind string, payload []byte) []byte {
	const afterHeader = 33
	out := bytes.NewBuffer(slices.Clone(png[:afterHeader]))
	(&chunkWriter{w: out}).chunk(kind, payload)
	return append(out.Bytes(), png[afterHeader:]...)
}

// heifWith is the header of a 40×30 picture that has these further properties.
func heifWith(brand string, properties ...[]byte) []byte {
	version := make([]byte, 4)
	properties = slices.Insert(properties, 0, newBox("ispe", version, bigEndian(40), bigEndian(30)))
	table := []byte{0, 1, byte(len(properties))}
	for i := range properties {
		table = append(table, byte(i+1))
	}
	return slices.Concat(newBox("ftyp", []byte(brand), version), newBox("meta", version,
		newBox("pitm", version, []byte{0, 1}),
		newBox("iinf", version, []byte{0, 1}, newBox("infe", []byte{2, 0, 0, 0, 0, 1, 0, 0}, []byte("av01\x00"))),
		newBox("iref", version, newBox("auxl", []byte{0, 2, 0, 1, 0, 1})),
		newBox("iprp", newBox("ipco", properties...), newBox("ipma", version, bigEndian(1), table))))
}

// displayP3 is a matrix profile with Display P3's primaries and sRGB's curve.
func displayP3() []byte {
	numbers := func(start string, values ...float64) []byte {
		out := []byte(start)
		for _, v := range values {
			out = append(out, bigEndian(uint32(int32(v*65536)))...)
		}
		return out
	}
	const xyz = "XYZ \x00\x00\x00\x00"
	curve := numbers("para\x00\x00\x00\x00\x00\x03\x00\x00", 2.4, 1/1.055, 0.055/1.055, 1/12.92, 0.04045)
	tags := [][]byte{
		numbers(xyz, 0.5151, 0.2412, -0.0011), numbers(xyz, 0.2920, 0.6922, 0.0419), numbers(xyz, 0.1571, 0.0666, 0.7841),
		numbers(xyz, 0.9642, 1, 0.8249), curve, curve, curve,
	}
	profile := make([]byte, 128)
	copy(profile[8:], "\x04\x00\x00\x00mntrRGB XYZ ")
	copy(profile[36:], "acsp")
	copy(profile[68:], numbers("", 0.9642, 1, 0.8249))
	profile = append(profile, bigEndian(uint32(len(tags)))...)
	offset := len(profile) + 12*len(tags)
	for i, name := range []string{"rXYZ", "gXYZ", "bXYZ", "wtpt", "rTRC", "gTRC", "bTRC"} {
		profile = slices.Concat(profile, []byte(name), bigEndian(uint32(offset)), bigEndian(uint32(len(tags[i]))))
		offset += len(tags[i])
	}
	copy(profile, bigEndian(uint32(offset)))
	return append(profile, slices.Concat(tags...)...)
}

func jpegWithProfile(jpeg, profile []byte) []byte {
	return withSegment(jpeg, markerAPP2, append([]byte("ICC_PROFILE\x00\x01\x01"), profile...))
}

func TestEveryOrientationComesUpright(t *testing.T) {
	upright := imagetest.Scene(48, 32)
	// Where EXIF says that the stored first row and first column belong.
	stored := map[int]*image.NRGBA{
		1: upright, 2: ops.FlipH(upright), 3: ops.Rotate180(upright), 4: ops.FlipV(upright),
		5: ops.Transpose(upright), 6: ops.Rotate90(upright), 7: ops.Transverse(upright), 8: ops.Rotate270(upright),
	}
	for o, img := range stored {
		for _, data := range [][]byte{
			withSegment(mustEncode(t, img, JPEG), markerAPP1, append([]byte(exifPrefix), exifWith(o)...)),
			withChunk(mustEncode(t, img, PNG), "eXIf", exifWith(o)),
		} {
			imagetest.WantAlike(t, mustDecode(t, data), upright, 33)
			upload := mustStrip(t, append(data, "GPS trailer"...))
			if bytes.Contains(upload, []byte("GPS")) {
				t.Fatalf("orientation %d kept its metadata", o)
			}
			imagetest.WantAlike(t, mustDecode(t, upload), upright, 31)
		}
	}
}

func TestAVIFIsCroppedTurnedAndMirrored(t *testing.T) {
	src := imagetest.Scene(40, 30)
	for turns := range byte(4) {
		for axis, mirror := range []func(image.Image) *image.NRGBA{ops.FlipV, ops.FlipH} {
			h, err := ReadHeader(section(heifWith("avif", newBox("irot", []byte{turns}), newBox("imir", []byte{byte(axis)}))))
			if want := mirror(ops.Rotate(src, 90*float64(turns), nil)); err != nil || !imagetest.SamePixels(h.turn.Apply(src), want) {
				t.Errorf("%d turns and axis %d gave orientation %d: %v", turns, axis, h.turn, err)
			}
		}
	}
	one := bigEndian(1)
	h, err := ReadHeader(section(heifWith("avif", newBox("clap", bigEndian(20), one, bigEndian(10), one, bigEndian(5), one, bigEndian(0), one))))
	if want := image.Rect(15, 10, 35, 20); err != nil || h.content.(*avifFile).visible != want {
		t.Errorf("shows %v, want %v: %v", h.content.(*avifFile).visible, want, err)
	}
}

func TestACropHidesNoPictureOverTheLimit(t *testing.T) {
	one, side := bigEndian(1), bigEndian(16_000)
	file := heifWith("avif", newBox("ispe", bigEndian(0), side, side), newBox("clap", bigEndian(20), one, bigEndian(10), one))
	if info, err := ReadHeader(section(file)); err == nil || !strings.Contains(err.Error(), "200 megapixels") {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestProfilesBecomeSRGB(t *testing.T) {
	// CSS Color 4 gives sRGB's red as these Display P3 numbers.
	red := pixel.Filled(image.Pt(16, 16), imagetest.RGB(234, 51, 35))
	compressed := bytes.NewBufferString("P3\x00\x00")
	z := zlib.NewWriter(compressed)
	_, _ = z.Write(displayP3())
	_ = z.Close()
	for _, data := range [][]byte{
		jpegWithProfile(mustEncode(t, red, JPEG), displayP3()),
		withChunk(mustEncode(t, red, PNG), "iCCP", compressed.Bytes()),
		withChunk(mustEncode(t, red, PNG), "cICP", []byte{12, 13, 0, 1}),
	} {
		imagetest.WantColor(t, mustDecode(t, data), 8, 8, imagetest.RGB(255, 0, 0), 6)
		upload := mustStrip(t, data)
		imagetest.WantColor(t, mustDecode(t, upload), 8, 8, imagetest.RGB(255, 0, 0), 6)
	}
	imagetest.WantColor(t, mustDecode(t, jpegWithProfile(mustEncode(t, red, JPEG), displayP3()[:200])), 8, 8, imagetest.RGB(234, 51, 35), 2)
}

func TestAGreyProfileAppliesToGreyPicturesOnly(t *testing.T) {
	// Renaming one tag of each kind leaves a grey profile, here with a linear curve.
	profile := []byte(strings.NewReplacer("RGB ", "GRAY", "rTRC", "kTRC", "para", "curv").Replace(string(displayP3())))
	profile = bytes.ReplaceAll(profile, []byte("curv\x00\x00\x00\x00\x00\x03"), []byte("curv\x00\x00\x00\x00\x00\x00"))
	for stored, want := range map[color.NRGBA]color.NRGBA{imagetest.RGB(128, 128, 128): imagetest.RGB(188, 188, 188), imagetest.RGB(200, 40, 40): imagetest.RGB(200, 40, 40)} {
		imagetest.WantColor(t, mustDecode(t, jpegWithProfile(mustEncode(t, pixel.Filled(image.Pt(16, 16), stored), JPEG), profile)), 8, 8, want, 2)
	}
}

func TestGamutTablesMatchTheProfile(t *testing.T) {
	pipeline, _ := profilePipeline(displayP3())
	src := imagetest.Scene(256, 256)
	for _, convert := range []pixel.ColorMap{pipeline.Transform, func(r, g, b float64) (float64, float64, float64) { return r * g, g, b }} {
		got := ops.Clone(src)
		gamutConverter(convert)(got)
		imagetest.WantAlike(t, got, pixel.MapColors(src, convert), 55)
	}
}

// A trappedReader panics on a read of more than limit bytes.
type trappedReader struct {
	io.ReaderAt
	limit int
}

func (r trappedReader) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) > r.limit {
		panic("trapped")
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func TestAPanicWhileReadingIsAnError(t *testing.T) {
	file := section(mustEncode(t, imagetest.Scene(300, 300), PNG))
	for _, limit := range []int{0, 5000} { // in the header, and in the goroutine that inflates
		if _, _, err := decode(io.NewSectionReader(trappedReader{file, limit}, 0, file.Size())); err == nil || !strings.Contains(err.Error(), "trapped") {
			t.Errorf("got %v", err)
		}
	}
}

// FuzzMetadata runs every parser of ours on the way to a decoder. None may panic, hang or pass an impossible size.
func FuzzMetadata(f *testing.F) {
	small := imagetest.Scene(8, 8)
	blank := map[Format]*Header{}
	for _, format := range []Format{JPEG, PNG, GIF, TIFF, BMP, ICO, SVG, WebP, AVIF} {
		blank[format] = mustHeader(f, mustEncode(f, small, format))
		f.Add(mustEncode(f, small, format))
	}
	f.Add(withSegment(jpegWithProfile(mustEncode(f, small, JPEG), displayP3()), markerAPP1, append([]byte(exifPrefix), exifWith(6)...)))
	f.Add(withChunk(withChunk(mustEncode(f, small, PNG), "eXIf", exifWith(3)), "cICP", []byte{12, 13, 0, 1}))
	f.Add([]byte("RIFF\x30\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00\x28\x00\x00\x00\x07\x00\x00\x07\x00\x00EXIF\x23\x00\x00\x00" + string(exifWith(8))))
	f.Add(heifWith("avif", newBox("irot", []byte{1}), newBox("clap", make([]byte, 32)), newBox("colr", []byte("nclx\x00\x01\x00\x0d\x00\x06\x80"))))
	f.Add(heifWith("heic", newBox("hvcC", make([]byte, 22), []byte{1, 33, 0, 1, 0, 24, 0x42, 1, 1}, bytes.Repeat([]byte{0xf5}, 21))))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, err := ReadHeader(section(data))
		if err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Fatal(err)
		} else if err != nil {
			return
		}
		if err := CheckSize(h.Width, h.Height); err != nil {
			t.Fatal(err)
		}
		profilePipeline(h.profile)
		_, _ = h.CheckWhole(), h.SplitPages()
		if bare, ok := h.Strip(); ok && h.pixels() <= 1<<12 && (h.Format == JPEG || h.Format == PNG) {
			if _, err := h.Decode(t.Context()); err == nil {
				if again, err := ReadHeader(bare); err != nil || again.Size() != h.Size() {
					t.Fatalf("%v was stripped to %v: %v", h.Info, again, err)
				}
			}
		}
		if edited, ok := blank[h.Format]; ok {
			if _, _, err := edited.WithMetadataOf(h); err != nil {
				t.Fatal(err)
			}
		}
	})
}
