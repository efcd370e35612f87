package preview

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/iterm2"
	"github.com/charmbracelet/x/ansi/kitty"
	"github.com/charmbracelet/x/ansi/sixel"

	"github.com/gemdeck/gemdeck/imaging"
)

// Sixel, iTerm2 and old kitty pictures are painted over the screen, behind the renderer's back. So a frame
// holds the picture as glyphs, its pixels follow once that frame is out, and a whole
// repaint takes them away.

// paintDelay lets the renderer write the frame first, and spares a held key the pixels.
const paintDelay = 60 * time.Millisecond

// overlay returns the sequence that paints img over cols by rows cells.
func (t look) overlay(room *imaging.Room, img image.Image, cols, rows int) (string, error) {
	var data bytes.Buffer
	if t.mode == sixelMode {
		// A band is six pixels tall, and a part of one would spill into the next row.
		img = imaging.Cover(img, cols*t.cell.X, max(6, rows*t.cell.Y/6*6))
		err := new(sixel.Encoder).Encode(&data, t.flatten(img, t.cell.X))
		return ansi.SixelGraphics(0, 1, 0, data.Bytes()), err
	}
	if t.mode == oldKittyMode {
		return t.transmit(img, kitty.Options{Columns: cols, Rows: rows, DoNotMoveCursor: true})
	}
	// Twice the cell keeps the picture sharp on a dense display, whose cells are told in points.
	img = imaging.Shrink(img, min(2*cols*t.cell.X, maxEdge), min(2*rows*t.cell.Y, maxEdge))
	err := room.Encode(&data, t.flatten(img, t.cell.X), imaging.JPEG, 90)
	return ansi.ITerm2(iterm2.File{
		Size: int64(data.Len()), Width: iterm2.Cells(cols), Height: iterm2.Cells(rows), IgnoreAspectRatio: true, Inline: true,
		Content: base64.StdEncoding.AppendEncode(nil, data.Bytes()),
	}), err
}

// anchor is a style that changes nothing, by which a picture's corner is found on the screen.
func anchor(id uint8) string { return fmt.Sprintf("\x1b[38;5;%d;0m", id) }

// A placement is a picture with an overlay, and where a frame has it.
type placement struct {
	*drawn
	at image.Point
	// lines are those of the screen that it lies on. The renderer may write over it when one changes.
	lines string
}

// painter keeps the overlays on the terminal in step with the frames.
type painter struct {
	placed  []placement
	painted bool
	turn    int
}

// paintDue is the message that ends a turn's wait.
type paintDue struct{ turn int }

// follow notes where a frame has its pictures.
func (p *painter) follow(screen string, shown []*drawn) tea.Cmd {
	var placed []placement
	for _, d := range shown {
		if d.picture.overlay == "" {
			continue
		}
		lines := strings.Split(screen, "\n")
		for y, line := range lines {
			if before, _, found := strings.Cut(line, anchor(d.id)); found && y+len(d.picture.Lines) < len(lines) {
				placed = append(placed, placement{d, image.Pt(ansi.StringWidth(before), y), strings.Join(lines[y:y+len(d.picture.Lines)], "\n")})
			}
		}
	}
	if slices.Equal(placed, p.placed) {
		return nil
	}
	var wipe, wait tea.Cmd
	if p.painted {
		wipe = tea.ClearScreen
	}
	p.placed, p.painted = placed, false
	p.turn++
	if due := (paintDue{p.turn}); len(placed) > 0 {
		wait = tea.Tick(paintDelay, func(time.Time) tea.Msg { return due })
	}
	return tea.Batch(wipe, wait)
}

func (p *painter) paint(due paintDue) tea.Cmd {
	if due.turn != p.turn {
		return nil
	}
	p.painted = true
	var out strings.Builder
	for _, place := range p.placed {
		out.WriteString(ansi.SaveCursor + ansi.CursorPosition(place.at.X+1, place.at.Y+1) + place.picture.overlay + ansi.RestoreCursor)
	}
	return tea.Raw(out.String())
}
