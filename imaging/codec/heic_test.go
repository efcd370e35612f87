package codec

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	ops "github.com/disintegration/imaging"
	"github.com/gen2brain/heic"
	"go4.org/media/heif"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// heifEnc runs libheif's encoder on PNG files.
func heifEnc(t *testing.T, args string, pictures ...image.Image) []byte {
	t.Helper()
	needHEIC(t)
	dir := t.TempDir()
	out := filepath.Join(dir, "out.heic")
	command := exec.Command("heif-enc", append(strings.Fields(args), "-p", "preset=ultrafast", "-q", "90", "-o", out)...)
	for i, img := range pictures {
		var content bytes.Buffer
		in := filepath.Join(dir, strconv.Itoa(i)+".png")
		if err := errors.Join(png.Encode(&content, img), os.WriteFile(in, content.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		command.Args = append(command.Args, in)
	}
	if said, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	data, _ := os.ReadFile(out)
	return data
}

func deep(src image.Image) image.Image {
	dst := image.NewNRGBA64(src.Bounds())
	draw.Draw(dst, dst.Rect, src, image.Point{}, draw.Src)
	return dst
}

func TestHEICOfEveryCoding(t *testing.T) {
	t.Parallel()
	scene := imagetest.Scene(160, 120)
	for name, c := range map[string]struct {
		src  image.Image
		args string
	}{
		"limited range":  {scene, "--full_range_flag 0 --matrix_coefficients 1"},
		"narrow":         {imagetest.Scene(40, 120), ""},
		"odd":            {imagetest.Scene(131, 97), ""},
		"grey":           {grey(scene), ""},
		"10-bit":         {deep(scene), "-b 10"},
		"10-bit, alpha":  {deep(imagetest.WithWindow(160, 120)), "-b 10"},
		"10-bit, 4:2:2":  {deep(scene), "-b 10 -p chroma=422"},
		"without matrix": {scene, "-p chroma=444 --matrix_coefficients 0"},
	} {
		if heic.Dynamic() == nil && (strings.HasPrefix(name, "10-bit") || name == "without matrix") {
			continue // the system's libheif stands in, and these need the built-in one
		}
		data := heifEnc(t, c.args, c.src)
		copy(data[8:], "mif1") // as some cameras brand it
		if dB := imagetest.Likeness(mustDecode(t, data), c.src); dB < 36 {
			t.Errorf("%s: %.1f dB", name, dB)
		}
	}
}

// tiledHEIC lays a picture out as phones do: a grid of hidden square tiles, the last of them padded.
func tiledHEIC(t *testing.T, src *image.NRGBA, side int, properties ...[]byte) []byte {
	t.Helper()
	size := src.Rect.Size()
	columns, rows := ceilDiv(size.X, side), ceilDiv(size.Y, side)
	var tiles []image.Image
	for i := range rows * columns {
		tile := pixel.New(image.Pt(side, side))
		for y := range side {
			for x := range side {
				tile.SetNRGBA(x, y, src.NRGBAAt(min(i%columns*side+x, size.X-1), min(i/columns*side+y, size.Y-1)))
			}
		}
		tiles = append(tiles, tile)
	}
	h := mustHeader(t, heifEnc(t, "", tiles...))
	coded := h.content.(*heicFile)

	short := func(v int) []byte { return bigEndian(uint32(v))[2:] }
	version, items := make([]byte, 4), len(tiles)+1
	data := slices.Concat([]byte{0, 0, byte(rows - 1), byte(columns - 1)}, short(size.X), short(size.Y))
	place := func(id, start int) []byte { // within idat
		return slices.Concat(short(id), short(1), short(0), short(1), bigEndian(uint32(start)), bigEndian(uint32(len(data)-start)))
	}
	properties = append([][]byte{
		newBox("hvcC", named(coded.primary.properties, "hvcC")), heif.SpatialExtents(uint32(side), uint32(side)).Box,
		heif.SpatialExtents(uint32(size.X), uint32(size.Y)).Box,
	}, properties...)
	infos, places, links := newBox("infe", []byte{2, 0, 0, 0}, short(1), short(0), []byte("grid\x00")), place(1, 0), slices.Concat(short(1), short(len(tiles)))
	table := append(short(1), byte(len(properties)-2))
	for i := 3; i <= len(properties); i++ {
		table = append(table, byte(i))
	}
	for i, page := range coded.pages {
		tile, _ := coded.data(h.file, page)
		data = append(data, tile...)
		infos = append(infos, newBox("infe", []byte{2, 0, 0, 1}, short(i+2), short(0), []byte("hvc1\x00"))...)
		places, links, table = append(places, place(i+2, len(data)-len(tile))...), append(links, short(i+2)...), slices.Concat(table, short(i+2), []byte{2, 0x81, 2})
	}
	return slices.Concat(newBox("ftyp", []byte("heic\x00\x00\x00\x00mif1heic")), newBox("meta", version,
		newBox("hdlr", make([]byte, 8), []byte("pict"), make([]byte, 13)), newBox("pitm", version, short(1)),
		newBox("iinf", version, short(items), infos), newBox("iloc", []byte{1, 0, 0, 0, 0x44, 0}, short(items), places),
		newBox("iref", version, newBox("dimg", links)),
		newBox("iprp", newBox("ipco", properties...), newBox("ipma", version, bigEndian(uint32(items)), table)), newBox("idat", data)))
}

func TestATiledHEICHasNoSeams(t *testing.T) {
	t.Parallel()
	src := imagetest.Scene(170, 110)
	data := tiledHEIC(t, src, 64, newBox("irot", []byte{3}))
	got, want := mustDecode(t, data), ops.Rotate270(src)
	imagetest.WantAlike(t, got, want, 38)
	for y := range want.Rect.Dy() {
		for x := 0; x < want.Rect.Dx() && !t.Failed(); x++ {
			imagetest.WantColor(t, got, x, y, want.NRGBAAt(x, y), 20)
		}
	}
	h := mustHeader(t, data)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := h.Decode(cancelled); !errors.Is(err, context.Canceled) || h.Pages != 1 {
		t.Errorf("%d pages, and when cancelled: %v", h.Pages, err)
	}
}

func TestEachPictureOfAHEICIsAPage(t *testing.T) {
	t.Parallel()
	want := []image.Image{imagetest.Scene(96, 64), imagetest.Scene(64, 80)}
	wantPages(t, heifEnc(t, "-t 32", want...), want, 36)
}
