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

	"github.com/gemdeck/gemdeck/providers"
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
	if m.size.w < minWidth || m.size.h < minHeight {
		advice := fmt.Sprintf("gemdeck needs %d×%d. The server is still running.", minWidth, minHeight)
		lines := m.theme.empty(m.size, "Terminal too small", advice)
		m.screen = strings.Join(lines[:min(len(lines), m.size.h)], "\n")
		return false
	}
	f := &frame{theme: m.theme, today: m.today.value, filter: m.page().filter, gallery: m.gallery}
	f.now = m.Now().In(f.settings.Zone)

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
	m.screen = strings.Join(lines, "\n")
	return f.animated
}

func (m *model) header(f *frame) string {
	roomy := m.size.w >= 110
	tabs := make([]string, len(m.pages))
	for i, p := range m.pages {
		number := ""
		if roomy {
			number = strconv.Itoa(i+1) + " "
		}
		if i == m.current {
			tabs[i] = f.activeTab.paint(" " + number + p.name + " ")
		} else {
			tabs[i] = " " + f.muted.paint(number) + p.name + " "
		}
	}
	left := " " + f.title.paint("gemdeck") + " " + strings.Join(tabs, "")
	var badge string
	if m.Demo {
		badge = f.badge.paint(" DEMO ") + " "
	}
	dot, address := badge+f.good.paint("●")+" ", m.Server.Address
	port := address[max(0, strings.LastIndex(address, ":")):]
	agents := f.muted.paint(" · " + plural(len(f.agents), "agent"))
	variants := []string{dot + "MCP " + address + agents, dot + "MCP " + address, dot + "MCP " + port, dot + port, badge}
	if m.Server.Problem != "" {
		viewer := badge + f.warn.paint("○ viewer")
		variants = []string{viewer + agents, viewer, badge}
	} else if m.Demo {
		variants = slices.Insert(variants, 0, f.muted.paint("simulated, nothing is billed ")+variants[0])
	}
	return justify(left, firstThatFits(m.size.w-ansi.StringWidth(left)-2, variants...), m.size.w-1)
}

// banners say what keeps calls from being made, on every tab.
func (m *model) banners(f *frame) []string {
	var lines []string
	add := func(color ink, text string) {
		for _, line := range wrap(color.paint(sanitize(text)), m.size.w-2) {
			lines = append(lines, " "+line)
		}
	}
	if f.settings.Paused {
		lines = append(lines, " "+f.badge.paint(" PAUSED ")+f.warn.paint(" Every paid call is refused. Press p to resume."))
	}
	if f.problem != "" {
		add(f.bad, "Paid calls are refused: "+f.problem)
	}
	if f.ledgerErr != nil {
		add(f.bad, f.ledgerErr.Error())
	}
	if backend := f.settings.Backend; !f.signedIn && backend == providers.Gemini {
		add(f.warn, "No key yet. Add one in Settings, from "+backend.Descriptor().KeyPage)
	} else if !f.signedIn {
		add(f.warn, "The default backend, "+string(backend)+", has no credential. Add one in Settings.")
	}
	if m.Server.Problem != "" {
		add(f.warn, m.Server.Problem)
	}
	return lines[:min(len(lines), (m.size.h-minHeight)/2+2)]
}

// footer is the keys that work now, or else the last action's outcome, which may take a few lines.
func (m *model) footer(f *frame) []string {
	width := m.size.w - 2
	if m.notice != nil {
		text := f.good.paint("✓ ") + sanitize(m.notice.message)
		if m.notice.err != nil {
			text = f.bad.paint("✗ " + sanitize(m.notice.err.Error()))
		}
		lines := wrap(text, width)
		for i := range lines {
			lines[i] = " " + lines[i]
		}
		return lines[:min(len(lines), 5)]
	}
	keys := bindings(m.actions())
	if len(m.dialogs) > 0 {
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

func (t *theme) hints(keys []key.Binding, width int) string {
	view := help.Model{Styles: t.help, ShortSeparator: " · "}
	view.SetWidth(width)
	return view.ShortHelpView(keys)
}

func (m *model) helpDialog() dialog {
	k, here := m.keys, m.page()
	own, common := bindings(here.actions(m.today.value)), bindings(m.globalActions())
	return newTextDialog("Keys", func(f *frame, _ int) []string {
		column := func(title string, keys ...key.Binding) []string {
			view := help.Model{Styles: f.help}
			lines := strings.Split(f.strong.paint(title)+"\n"+view.FullHelpView([][]key.Binding{keys}), "\n")
			lines = append(lines, make([]string, max(0, 11-len(lines)))...)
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
