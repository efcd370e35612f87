package codec

import (
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func needHEIC(t *testing.T) {
	t.Helper()
	if err := HEIC.Writable(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
}

func TestEachFormatRoundTrips(t *testing.T) {
	for _, f := range []Format{JPEG, PNG, WebP, GIF, AVIF, HEIC, TIFF, BMP, ICO, SVG} {
		t.Run(string(f), func(t *testing.T) {
			if t.Parallel(); f == HEIC {
				needHEIC(t)
			}
			src := imagetest.WithWindow(150, 150).SubImage(image.Rect(9, 9, 140, 140)) // a view, of odd size
			data := mustEncode(t, src, f)
			got := mustDecode(t, data)
			floor := 30.0
			if f.Lossless() {
				floor = 99
			}
			imagetest.WantAlike(t, got, src, floor)
			if corner := got.NRGBAAt(5, 5); f.KeepsAlpha() != (corner.A == 0) || !f.KeepsAlpha() && corner != imagetest.RGB(255, 255, 255) {
				t.Errorf("a clear pixel came back as %v", corner)
			}

			if err := mustHeader(t, data).CheckWhole(); err != nil {
				t.Error(err)
			}
			for _, keep := range []int{len(data) / 3, len(data) * 9 / 10} {
				if h, err := ReadHeader(section(data[:keep])); err == nil && f != BMP && h.CheckWhole() == nil {
					t.Errorf("%d of %d bytes pass as whole", keep, len(data))
				}
				if _, _, err := decode(section(data[:keep])); err == nil || !strings.Contains(err.Error(), "cut short") {
					t.Errorf("%d of %d bytes gave %v", keep, len(data), err)
				}
			}
		})
	}
}

func TestDamagedAVIFPixelsAreNoticed(t *testing.T) {
	t.Parallel()
	data := mustEncode(t, imagetest.Scene(64, 64), AVIF)
	clear(data[bytes.Index(data, []byte("mdat"))+4:])
	if _, _, err := decode(section(data)); err == nil {
		t.Error("a file of zeros decoded")
	}
}

func TestHEICNeedsItsProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if err := HEIC.Writable(); err == nil || !strings.Contains(err.Error(), "heif-enc") {
		t.Errorf("got %v", err)
	}
}

func TestPNGAgreesWithTheStandardLibrary(t *testing.T) {
	matches := func(t rapid.TB, src *image.NRGBA) {
		ours, _ := encoded(src, PNG, 0)
		if got, err := png.Decode(bytes.NewReader(ours)); err != nil || !imagetest.SamePixels(got, src) {
			t.Fatalf("the standard decoder read other pixels: %v", err)
		}
		var theirs bytes.Buffer
		_ = png.Encode(&theirs, src)
		if got, _, err := decode(section(theirs.Bytes())); err != nil || !imagetest.SamePixels(got, src) {
			t.Fatalf("the standard encoder's pixels were misread: %v", err)
		}
	}
	rapid.Check(t, func(t *rapid.T) { matches(t, imagetest.AnyPicture(t, "picture")) })
	matches(t, imagetest.Scene(601, 500)) // several strips
	matches(t, grey(imagetest.Scene(33, 20)))
}

func TestJPEGStripsJoinIntoTheStandardPicture(t *testing.T) {
	for _, size := range []image.Point{{1, 1}, {1030, 1200}, {8200, 40}} {
		src := imagetest.Scene(size.X, size.Y)
		var whole bytes.Buffer
		_ = jpeg.Encode(&whole, src, &jpeg.Options{Quality: 90})
		want, _ := jpeg.Decode(&whole)
		if got, err := jpeg.Decode(bytes.NewReader(mustEncode(t, src, JPEG))); err != nil || !imagetest.SamePixels(got, want) {
			t.Errorf("%v differs: %v", size, err)
		}
	}
}

func TestGIF(t *testing.T) {
	few := pixel.Filled(image.Pt(9, 9), imagetest.RGB(1, 2, 3))
	few.SetNRGBA(4, 4, imagetest.RGB(1, 2, 4))
	if !imagetest.SamePixels(mustDecode(t, mustEncode(t, few, GIF)), few) {
		t.Error("a picture of few colours changed")
	}

	palette := color.Palette{color.Black, color.White}
	second := image.NewPaletted(image.Rect(0, 0, 9, 9), palette)
	second.Pix[0] = 1
	var animation bytes.Buffer
	_ = gif.EncodeAll(&animation, &gif.GIF{Image: []*image.Paletted{image.NewPaletted(second.Rect, palette), second}, Delay: []int{1, 1}})
	img, info, err := decode(section(animation.Bytes()))
	if err != nil || !info.Animated {
		t.Fatalf("got %v, %v", info, err)
	}
	imagetest.WantColor(t, img, 0, 0, imagetest.RGB(0, 0, 0), 0)
}

func TestAnimatedWebPGivesItsFirstFrame(t *testing.T) {
	t.Parallel()
	chunk := func(kind, body string) string {
		return kind + string(binary.LittleEndian.AppendUint32(nil, uint32(len(body)))) + body
	}
	const afterExtendedHeader = 30
	first := imagetest.WithWindow(40, 40)
	// A 40×40 frame at 10,6 on a 60×50 canvas, and then one that could not be decoded.
	file := chunk("RIFF", "WEBP"+chunk("VP8X", "\x12\x00\x00\x00\x3b\x00\x00\x31\x00\x00")+
		chunk("ANMF", "\x05\x00\x00\x03\x00\x00\x27\x00\x00\x27\x00\x00\x00\x00\x00\x00"+string(mustEncode(t, first, WebP)[afterExtendedHeader:]))+
		chunk("ANMF", "unread"))
	want := pixel.New(image.Pt(60, 50))
	pixel.Place(want, first, image.Pt(10, 6))
	imagetest.WantAlike(t, mustDecode(t, []byte(file)), want, 33)
}

func TestSVGIsWellFormed(t *testing.T) {
	var svg struct {
		XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
		ViewBox string   `xml:"viewBox,attr"`
	}
	if err := xml.Unmarshal(mustEncode(t, imagetest.Scene(30, 20), SVG), &svg); err != nil || svg.ViewBox != "0 0 30 20" {
		t.Errorf("got %v, %v", svg, err)
	}
}

func TestWhatIsNoPictureIsRefusedByName(t *testing.T) {
	huge := func(width, height uint32) []byte {
		var out bytes.Buffer
		out.WriteString(pngSignature)
		w := chunkWriter{w: &out}
		w.chunk("IHDR", bigEndian(width), bigEndian(height), []byte{8, 2, 0, 0, 0})
		w.chunk("IDAT")
		return out.Bytes()
	}
	for cause, data := range map[string][]byte{
		"empty":          nil,
		"BigTIFF":        []byte("II+\x00\x08\x00\x00\x00"),
		"text/plain":     []byte("KEY=secret\n"),
		"JXL picture":    []byte("\xff\x0a\x00\x00"),
		"PPM":            []byte("P6\n# made by hand\n1 1\n255\nabc"),
		"PCX":            append([]byte{10, 5, 1, 8}, make([]byte, 124)...),
		"TGA":            []byte("\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x01\x00\x18\x00abc"),
		"DDS":            []byte("DDS |\x00\x00\x00"),
		"SVGZ":           []byte("\x1f\x8b\x08\x00"),
		"200 megapixels": huge(20_000, 20_000),
		"65500 a side":   huge(70_000, 1),
		"cut short":      slices.Clone(huge(1, 1)[:20]),
	} {
		if _, err := ReadHeader(section(data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
