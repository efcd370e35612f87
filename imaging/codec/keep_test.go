package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
)

const (
	place     = "Secretville"
	thumbnail = "the unedited picture"
	testXMP   = `<x:xmpmeta><rdf:Description tiff:Orientation="6" photoshop:City="` + place + `"/></x:xmpmeta>`
)

// cameraEXIF has a copyright, a location, an orientation and a thumbnail.
func cameraEXIF(orientation byte) []byte {
	w := tagWriter{directory: directory{order: binary.BigEndian}}
	w.add([]byte("MM\x00*...."))
	text := func(tag uint16, s string) []byte {
		return w.entry(entry{tag: tag, kind: 2, count: uint32(len(s))}, []byte(s))
	}
	long := func(tag uint16, v int64) []byte {
		return w.entry(entry{tag: tag, kind: typeLong, count: 1}, w.longBytes(v))
	}
	second := w.table(map[uint16][]byte{tagThumbnail: long(tagThumbnail, w.add([]byte(thumbnail))), tagThumbnailSize: long(tagThumbnailSize, int64(len(thumbnail)))})
	first := w.table(map[uint16][]byte{
		tagOrientation: w.entry(entry{tag: tagOrientation, kind: typeShort, count: 1}, []byte{0, orientation}),
		33432:          text(33432, "Example Studio"),
		tagGPS:         long(tagGPS, w.table(map[uint16][]byte{28: text(28, place)})),
	})
	copy(w.added[4:], w.longBytes(first))
	copy(w.added[len(w.added)-4:], w.longBytes(second))
	return w.added
}

// fromCamera is a file with every kind of metadata that its format holds, and a trailer.
func fromCamera(t *testing.T, f Format) []byte {
	t.Helper()
	h, exif := mustHeader(t, mustEncode(t, imagetest.Scene(96, 64), f)), cameraEXIF(6)
	m := metadata{exif: exif, xmp: []byte(testXMP), dpi: [2]float64{300, 300}, tags: new(firstDirectory(section(exif)))}
	return append(readAll(t, h.content.(carrier).embed(h, &m)), "\x00\x00\x00\x13sefd"+place...)
}

func edit(t *testing.T, original []byte, f Format) (merged []byte, lost []string) {
	t.Helper()
	edited := mustEncode(t, imagetest.Scene(80, 64), f)
	view, lost, err := mustHeader(t, edited).WithMetadataOf(mustHeader(t, original))
	if err != nil {
		t.Fatal(err)
	}
	if merged = readAll(t, view); !imagetest.SamePixels(mustDecode(t, merged), mustDecode(t, edited)) {
		t.Error("the metadata changed how the picture looks")
	}
	return merged, lost
}

func TestACopyHasNoLocationAndAnEditInPlaceKeepsIt(t *testing.T) {
	for _, f := range []Format{JPEG, PNG, WebP, TIFF, AVIF, HEIC} {
		t.Run(string(f), func(t *testing.T) {
			if t.Parallel(); f == HEIC {
				needHEIC(t)
			}
			original := fromCamera(t, f)
			if bare, ok := mustHeader(t, original).Strip(); ok {
				if data := readAll(t, bare); bytes.Contains(data, []byte(place)) || !imagetest.SamePixels(mustDecode(t, data), mustDecode(t, original)) {
					t.Error("the copy has the location, or other pixels")
				}
			} else if f == JPEG || f == PNG || f == WebP {
				t.Error("the copy needs encoding afresh")
			}

			merged, lost := edit(t, original, f)
			h, m := mustHeader(t, merged), metadata{}
			h.content.(carrier).readMetadata(h, &m)
			tags := *cmp.Or(m.tags, new(firstDirectory(section(m.exif))))
			if string(tags.bytes(33432)) != "Example Studio" || string(tags.sub(tagGPS).bytes(28)) != place || string(m.xmp) != strings.Replace(testXMP, "6", "1", 1) {
				t.Errorf("the edit kept %+v", m)
			}
			if (f == JPEG || f == PNG) && math.Round(m.dpi[0]) != 300 {
				t.Errorf("the density is %v", m.dpi)
			}
			if bytes.Contains(merged, []byte(thumbnail)) || lost != nil {
				t.Errorf("the thumbnail stayed, or %q were lost", lost)
			}
		})
	}
}

func TestImageMagicksEXIFInAPNGLosesItsThumbnailToo(t *testing.T) {
	text := fmt.Sprintf("Raw profile type exif\x00\nexif\n 99\n%x\n%x\n", exifPrefix, cameraEXIF(1))
	merged, _ := edit(t, withChunk(mustEncode(t, imagetest.Scene(8, 8), PNG), "tEXt", []byte(text)), PNG)
	if !bytes.Contains(merged, []byte("Example Studio")) || bytes.Contains(merged, []byte(thumbnail)) || bytes.Contains(merged, []byte("Raw profile")) {
		t.Errorf("got %q", merged[:300])
	}
}

func TestWhatAnEditCannotKeepIsNamed(t *testing.T) {
	small := imagetest.Scene(8, 8)
	jpeg := mustEncode(t, small, JPEG)
	var sixteen bytes.Buffer
	_ = png.Encode(&sixteen, deep(small))
	for want, original := range map[string][]byte{
		"16-bit depth":   sixteen.Bytes(),
		lostGainMap:      slices.Concat(jpeg, withSegment(jpeg, markerAPP1, []byte(xmpPrefix+`hdrgm:Version="1.0"`))),
		lostVideo:        slices.Concat(jpeg, newBox("ftyp", []byte("mp42"))),
		lostCredentials:  withSegment(jpeg, markerC2PA, []byte("JP")),
		"colour profile": jpegWithProfile(jpeg, displayP3()),
	} {
		if _, lost := edit(t, original, mustHeader(t, original).Format); len(lost) != 1 || !strings.HasPrefix(lost[0], want) {
			t.Errorf("lost %q, want %q", lost, want)
		}
	}
	if _, lost := edit(t, fromCamera(t, JPEG), GIF); !slices.Equal(lost, []string{lostMetadata, "density"}) {
		t.Errorf("a format without metadata lost %q", lost)
	}
}

func TestAGIFsCommentStaysInPlaceAndOutOfCopies(t *testing.T) {
	plain := mustEncode(t, imagetest.WithWindow(8, 8), GIF)
	commented := slices.Concat(plain[:len(plain)-1], []byte(gifComment+"\x0b"+place+"\x00;"))
	if merged, _ := edit(t, commented, GIF); !bytes.Contains(merged, []byte(place)) || !bytes.Equal(mustStrip(t, commented), plain) {
		t.Error("the comment was lost, or copied")
	}
}

func TestAModelsOwnMetadataGivesWayOnlyToTheOriginals(t *testing.T) {
	plain := mustEncode(t, imagetest.Scene(8, 8), PNG)
	drawn := withChunk(plain, "eXIf", exifWith(1))
	for _, original := range [][]byte{plain, fromCamera(t, PNG)} {
		merged, _, err := mustHeader(t, drawn).WithMetadataOf(mustHeader(t, original))
		if err != nil || bytes.Count(readAll(t, merged), []byte("eXIf")) != 1 {
			t.Errorf("there is not exactly one EXIF chunk: %v", err)
		}
	}
}
