package preview

import (
	"fmt"
	"image"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// mode is a way to put pixels on a terminal.
type mode int

const (
	blocksMode mode = iota
	kittyMode
	// oldKittyMode is for a kitty that can only paint over the screen.
	oldKittyMode
	iTerm2Mode
	sixelMode
	shadesMode
)

// look is all that a picture's cells depend on.
type look struct {
	mode mode
	dark bool
	// indexed is set where there are only 256 colours.
	indexed bool
	cell    image.Point // in pixels
	// maxSide, if set, bounds a picture's pixels.
	maxSide int
}

// terminal is what a terminal has told of itself.
type terminal struct {
	name         string // and version, in lower case
	colors       colorprofile.Profile
	light, sixel bool
	cell         image.Point
}

// Ask has the terminal say what it can show. Its answers are for [Gallery.Update].
func Ask() tea.Cmd {
	return tea.Sequence(tea.RequestTerminalVersion, askCellSize(), tea.Raw(ansi.RequestPrimaryDeviceAttributes))
}

func askCellSize() tea.Cmd {
	const reportCellSize = 16
	return tea.Raw(ansi.WindowOp(reportCellSize))
}

func (t *terminal) hear(msg tea.Msg) {
	const sixelAttribute = 4
	switch msg := msg.(type) {
	case tea.TerminalVersionMsg:
		t.name = strings.ToLower(msg.Name)
	case tea.ColorProfileMsg:
		t.colors = msg.Profile
	case tea.BackgroundColorMsg:
		t.light = !msg.IsDark()
	case uv.PrimaryDeviceAttributesEvent:
		t.sixel = len(msg) > 1 && slices.Contains(msg[1:], sixelAttribute)
	case uv.CellSizeEvent:
		t.setCell(image.Pt(msg.Width, msg.Height))
	}
}

func (t *terminal) setCell(size image.Point) {
	if size.In(image.Rect(2, 2, 200, 200)) {
		t.cell = size
	}
}

// look chooses how to draw. Pixels that do not move with the text are for a sharp picture alone.
func (t terminal) look(sharp bool) look {
	l := look{dark: !t.light, indexed: t.colors == colorprofile.ANSI256, cell: image.Pt(10, 20)}
	switch {
	case t.colors != colorprofile.Unknown && t.colors < colorprofile.ANSI256:
		l.mode = shadesMode
		return l
	case t.hasKittyGraphics():
		l.mode = kittyMode
	case sharp && t.isOneOf("kitty"):
		l.mode = oldKittyMode
	case sharp && t.isOneOf("iterm2", "wezterm", "mintty"):
		l.mode = iTerm2Mode
	// tmux claims sixel whatever the terminal around it can do.
	case sharp && t.sixel && t.cell.X > 0 && !t.isOneOf("tmux"):
		l.mode = sixelMode
		if t.isOneOf("xterm(") {
			l.maxSide = 1000 // it cuts off the rest
		}
	default:
		return l
	}
	if t.cell.X > 0 {
		l.cell = t.cell
	}
	return l
}

func (t terminal) isOneOf(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(t.name, name) })
}

// hasKittyGraphics goes by name: several other terminals accept the protocol's
// query, and would then print its placeholders as text.
func (t terminal) hasKittyGraphics() bool {
	var major, minor int
	if _, err := fmt.Sscanf(t.name, "kitty(%d.%d", &major, &minor); err == nil {
		return major > 0 || minor >= 28 // the release that brought placeholders
	}
	return t.isOneOf("ghostty")
}
