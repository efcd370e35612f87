package preview

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/imaging"
)

const (
	// Kitty ids travel as palette colours. Below 16 they would be written as basic ones.
	firstID = 16
	// capacity is the most pictures that one frame may ask for.
	capacity = 16
	// A picture above this many pixels would show in the process's size, so it is
	// given the room that garbage takes, and handed back to the system at once.
	manyPixels = 2 << 20
	// maxPixels admits any 4K picture. Decoding a larger one unasked would take hundreds of megabytes.
	maxPixels = 25_000_000
)

// ErrTooLarge is the error for a picture that is not worth its memory.
var ErrTooLarge = errors.New("the picture is too large to preview")

// Request names a file and the cells that its picture may take.
type Request struct {
	Path string
	// Modified tells a file from the one that replaced it.
	Modified   time.Time
	Cols, Rows int
}

// Drawn is the message that brings a picture to [Gallery.Add].
type Drawn struct {
	key
	id      uint8
	picture Picture
	err     error
}

type key struct {
	Request
	Terminal
}

// Gallery draws the pictures that each frame asks for. It decodes one file at a
// time, which bounds memory and lets a scrolling user skip those passed over.
type Gallery struct {
	Terminal Terminal
	Gate     *imaging.Gate

	drawn   []Drawn // the least recently shown first
	missing []key   // asked for by the current frame
	busy    bool
}

// Get returns the picture, or one with no lines until [Gallery.Fetch] has brought it.
func (g *Gallery) Get(request Request) (Picture, error) {
	if request.Cols < 1 || request.Rows < 1 {
		return Picture{}, nil
	}
	want := key{request, g.Terminal}
	i := slices.IndexFunc(g.drawn, func(d Drawn) bool { return d.key == want })
	if i < 0 {
		g.missing = append(g.missing, want)
		return Picture{}, nil
	}
	found := g.drawn[i]
	g.drawn = append(slices.Delete(g.drawn, i, i+1), found)
	return found.picture, found.err
}

// Fetch ends a frame. Its command draws the first picture that the frame lacked.
func (g *Gallery) Fetch() tea.Cmd {
	missing := g.missing
	g.missing = nil
	if g.busy || len(missing) == 0 {
		return nil
	}
	g.busy = true
	next := Drawn{key: missing[0], id: uint8(firstID + len(g.drawn))}
	if len(g.drawn) == capacity {
		next.id = g.drawn[0].id
		g.drawn = slices.Delete(g.drawn, 0, 1)
	}
	gate := g.Gate
	return func() tea.Msg {
		next.picture, next.err = next.load(gate)
		return next
	}
}

// Add keeps a picture. Its command sends the terminal any pixels that it needs.
func (g *Gallery) Add(d Drawn) tea.Cmd {
	upload := d.picture.upload
	d.picture.upload = ""
	g.drawn, g.busy = append(g.drawn, d), false
	if upload == "" {
		return nil
	}
	return tea.Raw(upload)
}

func (d Drawn) load(gate *imaging.Gate) (Picture, error) {
	file, err := os.Open(d.Path)
	if err != nil {
		return Picture{}, err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return Picture{}, err
	}
	content := io.NewSectionReader(file, 0, stat.Size())
	info, err := imaging.Probe(content)
	switch pixels := info.Width * info.Height; {
	case err != nil:
		return Picture{}, err
	case pixels > maxPixels:
		return Picture{}, ErrTooLarge
	case pixels > manyPixels:
		debug.FreeOSMemory()
		defer debug.FreeOSMemory()
	}
	room, err := gate.Reserve(context.Background(), imaging.Work{Inputs: []imaging.Info{info}})
	if err != nil {
		return Picture{}, err
	}
	defer room.Release()
	img, _, err := room.Decode(content)
	if err != nil {
		return Picture{}, err
	}
	return d.draw(img, d.Cols, d.Rows, d.id)
}
