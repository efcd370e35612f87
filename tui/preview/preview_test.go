package preview

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"

	"github.com/gemdeck/gemdeck/imaging"
)

// flag saves a picture of 80 by 40 that is white above and blue below.
func flag(t *testing.T) string {
	img := image.NewRGBA(image.Rect(0, 0, 80, 40))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(0, 20, 80, 40), image.NewUniform(color.RGBA{0, 0, 255, 255}), image.Point{}, draw.Src)
	var file bytes.Buffer
	path := filepath.Join(t.TempDir(), "flag.png")
	if err := errors.Join(png.Encode(&file, img), os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// galleryOn returns a gallery that has heard these answers from its terminal.
func galleryOn(t *testing.T, answers ...tea.Msg) *Gallery {
	g := NewGallery(new(imaging.Gate), t.TempDir())
	for _, answer := range answers {
		g.Update(answer)
	}
	return g
}

// show does what two frames would, and also returns what was sent to the terminal.
func show(t *testing.T, g *Gallery, request Request) (picture Picture, sent string, err error) {
	g.EndFrame("")
	if early, _ := g.Get(request); early.Lines != nil {
		t.Fatal("the picture was decoded on the caller's goroutine")
	}
	if upload := g.Update(g.EndFrame("")()); upload != nil {
		sent = upload().(tea.RawMsg).Msg.(string)
	}
	picture, err = g.Get(request)
	return picture, sent, err
}

func TestPictureKeepsItsShapeAndColours(t *testing.T) {
	for profile, want := range map[colorprofile.Profile][2]string{
		colorprofile.TrueColor: {"48;2;255;255;255m", "48;2;0;0;255m"},
		colorprofile.ANSI256:   {"48;5;231m", "48;5;21m"},
		colorprofile.ANSI:      {"████", "    "},
	} {
		picture, _, err := show(t, galleryOn(t, tea.ColorProfileMsg{Profile: profile}), Request{Path: flag(t), Cols: 40, Rows: 30})
		if err != nil || picture.Width != 40 || len(picture.Lines) != 10 {
			t.Fatalf("%v gave %d by %d cells, %v; want 40 by 10", profile, picture.Width, len(picture.Lines), err)
		}
		if top, bottom := picture.Lines[0], picture.Lines[9]; !strings.Contains(top, want[0]) || !strings.Contains(bottom, want[1]) {
			t.Errorf("%v drew %q above %q", profile, top, bottom)
		}
	}
}

func TestGlyphFollowsTheEdgeWithinItsCell(t *testing.T) {
	for want, white := range map[rune]image.Rectangle{
		'▁': image.Rect(0, 7, 4, 8), '▅': image.Rect(0, 3, 4, 8), '▎': image.Rect(0, 0, 1, 8), '▝': image.Rect(2, 0, 4, 4),
	} {
		img := image.NewRGBA(image.Rect(0, 0, samplesAcross, samplesDown))
		draw.Draw(img, white, image.White, image.Point{}, draw.Src)
		if c := bestCell(img, image.Point{}); c.glyph != want || c.ink.color().R != 255 || c.paper.color().R != 0 {
			t.Errorf("white at %v gave %c, %v on %v; want %c", white, c.glyph, c.ink, c.paper, want)
		}
	}
}

func TestDitheringShowsAColourThatThePaletteLacks(t *testing.T) {
	const side = 16
	shares := map[rune]float32{'░': 0.25, '▒': 0.5}
	indexed := func(c ansi.IndexedColor) rgb {
		r, g, b, _ := c.RGBA()
		return rgb{float32(r >> 8), float32(g >> 8), float32(b >> 8)}
	}
	for _, want := range []rgb{{200, 150, 115}, {40, 110, 60}, {115, 155, 235}} {
		var mean rgb
		d := newDitherer(side)
		for range side {
			for col := range side {
				glyph, ink, paper := d.next(cell{'▄', want, want, 0.5}, col)
				mean = mean.plus(cell{glyph, indexed(ink), indexed(paper), shares[glyph]}.mean().times(1.0 / side / side))
			}
			d.endRow()
		}
		if _, plain := nearest(want); mean.minus(want).weight() > plain.minus(want).weight()/4 {
			t.Errorf("%v is shown as %v, little better than the nearest colour, %v", want, mean, plain)
		}
	}
}

func TestOverlayFollowsItsFrameAndIsWipedWithIt(t *testing.T) {
	sixelTerminal := []tea.Msg{uv.PrimaryDeviceAttributesEvent{62, 4}, uv.CellSizeEvent{Width: 8, Height: 17}}
	for want, answers := range map[string][]tea.Msg{
		"q\"1;1;64;30":    sixelTerminal,
		"\x1b]1337;File=": {tea.TerminalVersionMsg{Name: "iTerm2 3.5.0"}},
	} {
		g, request := galleryOn(t, answers...), Request{Path: flag(t), Cols: 8, Rows: 8, Sharp: true}
		picture, _, err := show(t, g, request)
		if err != nil {
			t.Fatal(err)
		}
		screen := "title\n日本" + strings.Join(picture.Lines, "\n    ") + "\nfooter"
		sent := g.Update(g.EndFrame(screen)())().(tea.RawMsg).Msg.(string)
		if !strings.Contains(sent, want) || !strings.Contains(sent, ansi.CursorPosition(5, 2)) {
			t.Errorf("sent %.80q, want %q at column 5 of row 2", sent, want)
		}
		if _, _ = g.Get(request); g.EndFrame(screen) != nil {
			t.Error("an unchanged frame was painted again")
		}
		if wipe := g.EndFrame("title"); wipe == nil || wipe() != tea.ClearScreen() {
			t.Error("the pixels outlived their picture")
		}
	}
}

func TestThumbnailSparesDecodingTheFileAgain(t *testing.T) {
	var file bytes.Buffer
	path, thumbnails := filepath.Join(t.TempDir(), "large.png"), t.TempDir()
	if err := errors.Join(png.Encode(&file, image.NewGray(image.Rect(0, 0, 600, 300))), os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if picture, _, err := show(t, NewGallery(new(imaging.Gate), thumbnails), Request{Path: path, Cols: 20, Rows: 8}); err != nil || len(picture.Lines) != 5 {
			t.Fatalf("got %d lines, %v", len(picture.Lines), err)
		}
		_ = os.Remove(path)
	}
}

func TestKittyIsSentThePictureThatItsCellsName(t *testing.T) {
	picture, sent, err := show(t, galleryOn(t, tea.TerminalVersionMsg{Name: "kitty(0.39.1)"}), Request{Path: flag(t), Cols: 8, Rows: 8})
	if err != nil {
		t.Fatal(err)
	}
	command := regexp.MustCompile("\x1b_G([^;\x1b]*);([^\x1b]+)\x1b\\\\").FindStringSubmatch(sent)
	for _, option := range []string{"a=T", "f=100", "U=1", "i=16", "c=8", "r=2", "q=2"} {
		if !strings.Contains(","+command[1]+",", ","+option+",") {
			t.Errorf("%q lacks %s", command[1], option)
		}
	}
	if img, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(command[2]))); err != nil || img.Bounds().Dx() != 80 {
		t.Errorf("the payload is not the picture: %v", err)
	}
	line := picture.Lines[1]
	if first := lineStart + "\x1b[38;5;16m" + string([]rune{kitty.Placeholder, kitty.Diacritic(1), kitty.Diacritic(0)}); !strings.HasPrefix(line, first) {
		t.Errorf("the second row is %q", line)
	}
	if ansi.StringWidth(line) != 8 || Strip(line) != strings.Repeat(" ", 8) {
		t.Errorf("%q does not take 8 cells", line)
	}
}

func TestGalleryForgetsTheOldest(t *testing.T) {
	g, path := galleryOn(t), flag(t)
	for cols := 1; cols <= capacity+1; cols++ {
		if _, _, err := show(t, g, Request{Path: path, Cols: cols, Rows: 1}); err != nil {
			t.Fatal(err)
		}
	}
	first, _ := g.Get(Request{Path: path, Cols: 1, Rows: 1})
	second, _ := g.Get(Request{Path: path, Cols: 2, Rows: 1})
	if first.Lines != nil || second.Lines == nil {
		t.Errorf("kept the first: %t, and the second: %t", first.Lines != nil, second.Lines != nil)
	}
}

func TestUnreadableFileIsTriedOnce(t *testing.T) {
	g := galleryOn(t)
	if _, _, err := show(t, g, Request{Path: "preview.go", Cols: 8, Rows: 8}); err == nil || g.EndFrame("") != nil {
		t.Errorf("got %v, want an error that is remembered", err)
	}
}

func TestHugePictureIsNotDecoded(t *testing.T) {
	dot := image.NewPaletted(image.Rect(0, 0, 1, 1), color.Palette{color.Black})
	var file bytes.Buffer
	path := filepath.Join(t.TempDir(), "huge.gif")
	err := gif.EncodeAll(&file, &gif.GIF{Image: []*image.Paletted{dot}, Delay: []int{0}, Config: image.Config{Width: 6000, Height: 5000}})
	if err = errors.Join(err, os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := show(t, galleryOn(t), Request{Path: path, Cols: 8, Rows: 8}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want it refused for its size", err)
	}
}

func TestTerminalGetsOnlyWhatItCanShow(t *testing.T) {
	for name, want := range map[string]mode{
		"kitty(0.28.0)": kittyMode, "kitty(1.0.0)": kittyMode, "ghostty 1.1.3": kittyMode, "WezTerm 20240203": iTerm2Mode,
		"kitty(0.26.5)": oldKittyMode, "XTerm(390)": sixelMode, "tmux 3.4": blocksMode,
	} {
		g := galleryOn(t, tea.TerminalVersionMsg{Name: name}, uv.PrimaryDeviceAttributesEvent{62, 4}, uv.CellSizeEvent{Width: 8, Height: 16})
		if got := g.terminal.look(true).mode; got != want {
			t.Errorf("%q: got mode %d, want %d", name, got, want)
		}
	}
	if galleryOn(t, tea.TerminalVersionMsg{Name: "XTerm(390)"}, uv.PrimaryDeviceAttributesEvent{62}).terminal.look(true).mode != blocksMode {
		t.Error("a terminal without sixel is sent pixels")
	}
}
