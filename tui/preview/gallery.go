package preview

import (
	"image"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/imaging"
)

const (
	// Kitty ids travel as palette colours. Below 16 they would be written as basic ones.
	firstID = 16
	// MaxPerFrame is the most pictures that one frame may ask for.
	MaxPerFrame = 120
	capacity    = 256 - firstID
	// maxBytes bounds the pictures that are remembered but not shown.
	maxBytes = 6 << 20
)

// Request names a file and the cells that its picture may take.
type Request struct {
	Path string
	// Modified tells a file from the one that replaced it.
	Modified   time.Time
	Cols, Rows int
	// Sharp asks for real pixels even where they are slow to paint.
	Sharp bool
}

type key struct {
	Request
	look
}

type drawn struct {
	key
	id      uint8
	picture Picture
	err     error
}

func (d *drawn) bytes() int {
	n := len(d.picture.overlay)
	for _, line := range d.picture.Lines {
		n += len(line)
	}
	return n
}

// fetched is the message that brings pictures.
type fetched []*drawn

// Gallery draws the pictures that each frame asks for. It decodes one file at a
// time, which bounds memory and lets a scrolling user skip those passed over.
type Gallery struct {
	loader   loader
	terminal terminal
	painter  painter

	drawn []*drawn // the least recently shown first
	// shown and missing are what the current frame has asked for.
	shown   []*drawn
	missing []key
	busy    bool
}

// NewGallery returns a gallery that decodes behind gate, and keeps thumbnails in a folder.
func NewGallery(gate *imaging.Gate, thumbnails string) *Gallery {
	return &Gallery{loader: newLoader(gate, thumbnails)}
}

// SetCellSize tells the gallery the pixels in a cell. Zero changes nothing.
func (g *Gallery) SetCellSize(size image.Point) { g.terminal.setCell(size) }

// Get returns the picture, or one with no lines until it has been fetched.
func (g *Gallery) Get(request Request) (Picture, error) {
	if request.Cols < 1 || request.Rows < 1 {
		return Picture{}, nil
	}
	want := key{request, g.terminal.look(request.Sharp)}
	i := slices.IndexFunc(g.drawn, func(d *drawn) bool { return d.key == want })
	if i < 0 {
		if !slices.Contains(g.missing, want) {
			g.missing = append(g.missing, want)
		}
		return Picture{}, nil
	}
	found := g.drawn[i]
	g.drawn = append(slices.Delete(g.drawn, i, i+1), found)
	if !slices.Contains(g.shown, found) {
		g.shown = append(g.shown, found)
	}
	return found.picture, found.err
}

// EndFrame takes the screen that was just drawn. Its command fetches pictures that the frame lacked.
func (g *Gallery) EndFrame(screen string) tea.Cmd {
	cmd := tea.Batch(g.painter.follow(screen, g.shown), g.fetch())
	g.shown, g.missing = nil, nil
	return cmd
}

func (g *Gallery) fetch() tea.Cmd {
	if g.busy || len(g.missing) == 0 {
		return nil
	}
	g.busy = true
	wanted := make(fetched, min(len(g.missing), MaxPerFrame))
	g.makeRoom(len(wanted))
	var taken [firstID + capacity]bool
	for _, d := range g.drawn {
		taken[d.id] = true
	}
	for i := range wanted {
		id := firstID + slices.Index(taken[firstID:], false)
		wanted[i], taken[id] = &drawn{key: g.missing[i], id: uint8(id)}, true
	}
	loader := g.loader
	return func() tea.Msg {
		// Those with a thumbnail are quick, and come together.
		quick := slices.DeleteFunc(slices.Clone(wanted), func(d *drawn) bool { return !loader.hasThumbnail(d.Request) })
		if len(quick) == 0 {
			quick = wanted[:1]
		}
		for _, d := range quick {
			d.picture, d.err = loader.draw(d.key, d.id)
		}
		return quick
	}
}

// makeRoom forgets the pictures longest unseen, until n more fit.
func (g *Gallery) makeRoom(n int) {
	total := 0
	for _, d := range g.drawn {
		total += d.bytes()
	}
	for len(g.drawn)+n > capacity || total > maxBytes && len(g.drawn) > len(g.shown) {
		total -= g.drawn[0].bytes()
		g.drawn = slices.Delete(g.drawn, 0, 1)
	}
}

// Update must see every message. It takes the gallery's own, and the terminal's answers.
func (g *Gallery) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case fetched:
		uploads := ""
		for _, d := range msg {
			uploads, d.picture.upload = uploads+d.picture.upload, ""
		}
		if g.drawn, g.busy = append(g.drawn, msg...), false; uploads != "" {
			return tea.Raw(uploads)
		}
	case paintDue:
		return g.painter.paint(msg)
	case tea.WindowSizeMsg:
		g.painter.placed = nil // the screen is painted anew
		if g.terminal.cell.X > 0 {
			return askCellSize() // the font may have changed
		}
	default:
		g.terminal.hear(msg)
	}
	return nil
}
