package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/bubbles/v2/help"
	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/spinner"
	"github.com/charmbracelet/x/ansi"

	"github.com/gemdeck/gemdeck/tui/preview"
)

// The smallest terminal that the panels can be laid out in.
const minWidth, minHeight = 60, 16

// frame is one drawing of the screen, and all that a tab needs for its part.
type frame struct {
	*theme
	today
	// room is the space between the header and the footer.
	room    size
	now     time.Time // in the owner's time zone
	filter  string
	gallery *preview.Gallery
	// animated is set by drawing something that moves.
	animated bool

	// marking is set while the frame is drawn to find what was clicked, among its targets.
	marking  bool
	targets  []func() effect
	clickRow func(wasSelected bool) effect
}

func (f *frame) spinner() string {
	f.animated = true
	dots := spinner.MiniDot
	return f.accent.paint(dots.Frames[f.now.UnixMilli()/dots.FPS.Milliseconds()%int64(len(dots.Frames))])
}

// listTitle names a list, with the filter that narrows it.
func (f *frame) listTitle(name string) string {
	if f.filter == "" {
		return name
	}
	return name + " /" + sanitize(f.filter)
}

// emptyList fills the room of a list with no rows, by the reason that it has none.
func (f *frame) emptyList(room size, state progress, headline, advice string) []string {
	switch {
	case state.err != nil:
		return f.empty(room, f.bad.paint("This cannot be shown"), sanitize(state.err.Error()))
	case !state.loaded:
		return nil
	case f.filter != "":
		return f.empty(room, "Nothing matches "+strconv.Quote(sanitize(f.filter)), "Press esc to clear the filter.")
	}
	return f.empty(room, headline, advice)
}

// draw renders the screen, and reports whether anything on it moves.
func (m *model) draw() (animated bool) {
	if !m.today.loaded {
		return false
	}
	if m.isTooSmall() {
		advice := fmt.Sprintf("gemdeck needs %d×%d. The server is still running.", minWidth, minHeight)
		lines := m.theme.empty(m.size, "Terminal too small", advice)
		m.screen = strings.Join(lines[:min(len(lines), m.size.h)], "\n")
		return false
	}
	f := m.newFrame()
	m.screen = strings.Join(m.compose(f), "\n")
	return f.animated
}

func (m *model) isTooSmall() bool { return m.size.w < minWidth || m.size.h < minHeight }

func (m *model) newFrame() *frame {
	f := &frame{theme: m.theme, today: m.today.value, filter: m.page().filter, gallery: m.gallery, clickRow: m.clickRow}
	f.now = m.Now().In(f.settings.Zone)
	return f
}

func (m *model) compose(f *frame) []string {
	banners := m.banners(f)
	f.room = size{m.size.w, m.size.h - 2 - len(banners)}
	body := m.page().view(f)
	if n := len(m.dialogs); n > 0 {
		for i, line := range body {
			body[i] = f.faint.paint(preview.Strip(line))
		}
		overlay(body, m.dialogs[n-1].view(f), m.size.w)
	}
	lines := slices.Concat([]string{m.header(f)}, banners, body, []string{""})
	footer := m.footer(f)
	copy(lines[len(lines)-len(footer):], footer)
	return lines
}

// footer is the keys that work now, or else the last action's outcome, which may take a few lines.
func (m *model) footer(f *frame) []string {
	width := m.size.w - 2
	if m.notice != nil {
		text := f.good.paint("✓ ") + sanitize(m.notice.message)
		if m.notice.err != nil {
			text = f.bad.paint("✗ " + sanitize(m.notice.err.Error()))
		} else if m.notice.isAlert {
			text = f.badge.paint(" ALERT ") + " " + f.warn.paint(sanitize(m.notice.message))
		}
		lines := wrap(text, width)
		for i := range lines {
			lines[i] = " " + lines[i]
		}
		return lines[:min(len(lines), 5)]
	}
	keys := slices.DeleteFunc(m.actions(), func(a action) bool { return a.Help().Key == "" })
	if n := len(m.dialogs); n > 0 {
		_, spends := m.dialogs[n-1].(*approvalDialog)
		f.marking = f.marking && !spends // the second click of a double one must not approve
		return []string{" " + fit(f.hints(keys, width), width)}
	}
	if m.filter.Focused() {
		hints := f.hints(keys, width)
		m.filter.SetWidth(width - ansi.StringWidth(hints) - 4)
		return []string{" " + justify(m.filter.View(), hints, width)}
	}
	// Help and quit come last, and keep their place however many others there are.
	last := f.hints(keys[len(keys)-2:], width)
	return []string{" " + justify(f.hints(keys[:len(keys)-2], width-ansi.StringWidth(last)-2), last, width)}
}

// hints lists the first of the keys that fit.
func (f *frame) hints(keys []action, width int) (line string) {
	for _, a := range keys {
		hint := f.clickable(f.title.paint(a.Help().Key)+" "+f.muted.paint(a.Help().Desc), a.run)
		if line != "" {
			hint = f.faint.paint(" · ") + hint
		}
		if width -= ansi.StringWidth(hint); width < 0 {
			break
		}
		line += hint
	}
	return line
}

func (m *model) helpDialog() dialog {
	k, here := m.keys, m.page()
	own, common := bindings(here.actions(m.today.value)), bindings(m.globalActions())
	return newTextDialog("Keys", func(f *frame, _ int) []string {
		column := func(title string, keys ...key.Binding) []string {
			view := help.Model{Styles: f.help}
			lines := strings.Split(f.strong.paint(title)+"\n"+view.FullHelpView([][]key.Binding{keys}), "\n")
			lines = append(lines, make([]string, max(0, max(11, len(own)+1)-len(lines)))...)
			for i := range lines {
				lines[i] = fit(lines[i], 22)
			}
			return lines
		}
		return joinColumns(
			column(here.name, own...),
			column("Move", k.up, k.down, k.pageUp, k.pageDown, k.first, k.last, k.left, k.right, k.nextTab, k.numberedTab),
			column("Everywhere", append(common, k.back)...),
		)
	})
}
