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

// show does what two frames would, and also returns what was sent to the terminal.
func show(t *testing.T, g *Gallery, request Request) (picture Picture, sent string, err error) {
	if early, _ := g.Get(request); early.Lines != nil {
		t.Fatal("the picture was decoded on the caller's goroutine")
	}
	if upload := g.Add(g.Fetch()().(Drawn)); upload != nil {
		sent = upload().(tea.RawMsg).Msg.(string)
	}
	picture, err = g.Get(request)
	return picture, sent, err
}

func TestPictureKeepsItsShapeAndColours(t *testing.T) {
	for mode, want := range map[Mode][2]string{
		HalfBlocks: {"38;2;255;255;255;48;2;255;255;255m▀", "38;2;0;0;255;48;2;0;0;255m▀"},
		Shades:     {"████", "    "},
	} {
		picture, _, err := show(t, &Gallery{Gate: new(imaging.Gate), Terminal: Terminal{Mode: mode, Dark: true}}, Request{Path: flag(t), Cols: 40, Rows: 30})
		if err != nil || picture.Width != 40 || len(picture.Lines) != 10 {
			t.Fatalf("mode %d gave %d by %d cells, %v; want 40 by 10", mode, picture.Width, len(picture.Lines), err)
		}
		if top, bottom := picture.Lines[0], picture.Lines[9]; !strings.Contains(top, want[0]) || !strings.Contains(bottom, want[1]) {
			t.Errorf("mode %d drew %q above %q", mode, top, bottom)
		}
	}
}

func TestKittyIsSentThePictureThatItsCellsName(t *testing.T) {
	picture, sent, err := show(t, &Gallery{Gate: new(imaging.Gate), Terminal: Terminal{Mode: Kitty}}, Request{Path: flag(t), Cols: 8, Rows: 8})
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
	if first := "\x1b[38;5;16m" + string([]rune{kitty.Placeholder, kitty.Diacritic(1), kitty.Diacritic(0)}); !strings.HasPrefix(line, first) {
		t.Errorf("the second row is %q", line)
	}
	if ansi.StringWidth(line) != 8 || Strip(line) != strings.Repeat(" ", 8) {
		t.Errorf("%q does not take 8 cells", line)
	}
}

func TestGalleryForgetsTheOldest(t *testing.T) {
	g, path := &Gallery{Gate: new(imaging.Gate)}, flag(t)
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
	g := &Gallery{Gate: new(imaging.Gate)}
	if _, _, err := show(t, g, Request{Path: "preview.go", Cols: 8, Rows: 8}); err == nil || g.Fetch() != nil {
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
	if _, _, err := show(t, &Gallery{Gate: new(imaging.Gate)}, Request{Path: path, Cols: 8, Rows: 8}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want it refused for its size", err)
	}
}

func TestOnlyTerminalsWithPlaceholdersGetKittyGraphics(t *testing.T) {
	for name, want := range map[string]bool{
		"kitty(0.28.0)": true, "kitty(1.0.0)": true, "ghostty 1.1.3": true,
		"kitty(0.26.5)": false, "tmux 3.4": false, "WezTerm 20240203": false, "": false,
	} {
		if HasKittyGraphics(name) != want {
			t.Errorf("%q: want %t", name, want)
		}
	}
}
