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

func exifWith(o orientation) []byte {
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

func box(kind string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(bigEndian(uint32(len(body)+8)), []byte(kind), body)
}

// heifWith is the header of a 40×30 picture that has these further properties.
func heifWith(brand string, properties ...[]byte) []byte {
	version := make([]byte, 4)
	properties = slices.Insert(properties, 0, box("ispe", version, bigEndian(40), bigEndian(30)))
	table := []byte{0, 1, byte(len(properties))}
	for i := range properties {
		table = append(table, byte(i+1))
	}
	return slices.Concat(box("ftyp", []byte(brand), version), box("meta", version,
		box("pitm", version, []byte{0, 1}),
		box("iref", version, box("auxl", []byte{0, 2, 0, 1, 0, 1})),
		box("iprp", box("ipco", properties...), box("ipma", version, bigEndian(1), table))))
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
	stored := map[orientation]*image.NRGBA{
		1: upright, 2: ops.FlipH(upright), 3: ops.Rotate180(upright), 4: ops.FlipV(upright),
		5: ops.Transpose(upright), 6: ops.Rotate90(upright), 7: ops.Transverse(upright), 8: ops.Rotate270(upright),
	}
	for o, img := range stored {
		for _, data := range [][]byte{
			withSegment(mustEncode(t, img, JPEG), markerAPP1, append([]byte(exifPrefix), exifWith(o)...)),
			withChunk(mustEncode(t, img, PNG), "eXIf", exifWith(o)),
		} {
			imagetest.WantAlike(t, mustDecode(t, data), upright, 33)
			upload, _, err := withoutMetadata(append(data, "GPS trailer"...))
			if err != nil || bytes.Contains(upload, []byte("GPS")) {
				t.Fatalf("orientation %d was uploaded with its metadata: %v", o, err)
			}
			imagetest.WantAlike(t, mustDecode(t, upload), upright, 31)
		}
	}
}

func TestAVIFIsCroppedTurnedAndMirrored(t *testing.T) {
	src := imagetest.Scene(40, 30)
	for turns := range byte(4) {
		for axis, mirror := range []func(image.Image) *image.NRGBA{ops.FlipV, ops.FlipH} {
			h, err := ReadHeader(section(heifWith("avif", box("irot", []byte{turns}), box("imir", []byte{byte(axis)}))))
			if want := mirror(ops.Rotate(src, 90*float64(turns), nil)); err != nil || !imagetest.SamePixels(h.orientation.apply(src), want) {
				t.Errorf("%d turns and axis %d gave orientation %d: %v", turns, axis, h.orientation, err)
			}
		}
	}
	one := bigEndian(1)
	h, err := ReadHeader(section(heifWith("avif", box("clap", bigEndian(20), one, bigEndian(10), one, bigEndian(5), one, bigEndian(0), one))))
	if want := image.Rect(15, 10, 35, 20); err != nil || h.heif.visible != want {
		t.Errorf("shows %v, want %v: %v", h.heif.visible, want, err)
	}
}

func TestACropHidesNoPictureOverTheLimit(t *testing.T) {
	one, side := bigEndian(1), bigEndian(16_000)
	file := heifWith("avif", box("ispe", bigEndian(0), side, side), box("clap", bigEndian(20), one, bigEndian(10), one))
	if info, err := probe(section(file)); err == nil || !strings.Contains(err.Error(), "200 megapixels") {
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
		upload, _, _ := withoutMetadata(data)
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
		imagetest.WantAlike(t, convertGamut(ops.Clone(src), convert), pixel.MapColors(src, convert), 55)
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
		if _, _, err := Decode(io.NewSectionReader(trappedReader{file, limit}, 0, file.Size())); err == nil || !strings.Contains(err.Error(), "trapped") {
			t.Errorf("got %v", err)
		}
	}
}

// FuzzMetadata runs every parser of ours on the way to a decoder. None may panic, hang or pass an impossible size.
func FuzzMetadata(f *testing.F) {
	small := imagetest.Scene(8, 8)
	for _, format := range []Format{JPEG, PNG, GIF, TIFF, BMP, ICO, SVG} {
		f.Add(mustEncode(f, small, format))
	}
	f.Add(withSegment(jpegWithProfile(mustEncode(f, small, JPEG), displayP3()), markerAPP1, append([]byte(exifPrefix), exifWith(6)...)))
	f.Add(withChunk(withChunk(mustEncode(f, small, PNG), "eXIf", exifWith(3)), "cICP", []byte{12, 13, 0, 1}))
	f.Add([]byte("RIFF\x30\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00\x28\x00\x00\x00\x07\x00\x00\x07\x00\x00EXIF\x23\x00\x00\x00" + string(exifWith(8))))
	f.Add(heifWith("avif", box("irot", []byte{1}), box("clap", make([]byte, 32)), box("colr", []byte("nclx\x00\x01\x00\x0d\x00\x06\x80"))))
	f.Add(heifWith("heic", box("hvcC", make([]byte, 22), []byte{1, 33, 0, 1, 0, 24, 0x42, 1, 1}, bytes.Repeat([]byte{0xf5}, 21))))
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
		if h.Width*h.Height <= 1<<12 && (h.Format == JPEG || h.Format == PNG) {
			if upload, info, err := withoutMetadata(data); err == nil {
				if again, err := probe(section(upload)); err != nil || again.Width != info.Width || again.Height != info.Height {
					t.Fatalf("%v was uploaded as %v: %v", info, again, err)
				}
			}
		}
	})
}
