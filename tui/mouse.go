package tui

import (
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// Panels are composed as lines, and none knows where it will end up. So a click draws the screen
// once more, unseen, with a mark of no width around all that can be clicked, and looks under the pointer.

// A mark is a control sequence, which sanitize lets no outside text hold.
const markStart, markEnd = "\x1b[=", "z"

// clickable makes text on one line lead to run. Text that is clickable already is taken over.
func (f *frame) clickable(text string, run func() effect) string {
	if !f.marking {
		return text
	}
	f.targets = append(f.targets, run)
	mark := markStart + strconv.Itoa(len(f.targets)-1) + markEnd
	return mark + text + mark
}

// clickableBlock makes every line lead to run, wherever nothing within it is clickable.
func (f *frame) clickableBlock(lines []string, run func() effect) []string {
	for i, line := range lines {
		lines[i] = f.clickable(line, run)
	}
	return lines
}

// targetAt returns the innermost target at a cell of a marked line, or nil.
func (f *frame) targetAt(line string, x int) func() effect {
	var open []int
	for {
		text, rest, marked := strings.Cut(line, markStart)
		if x -= ansi.StringWidth(text); x < 0 || !marked {
			break
		}
		var number string
		number, line, _ = strings.Cut(rest, markEnd)
		if id, _ := strconv.Atoi(number); len(open) > 0 && open[len(open)-1] == id {
			open = open[:len(open)-1]
		} else {
			open = append(open, id)
		}
	}
	if len(open) == 0 {
		return nil
	}
	return f.targets[open[len(open)-1]]
}

func (m *model) click(at tea.Mouse) effect {
	if at.Button != tea.MouseLeft || !m.today.loaded || m.isTooSmall() {
		return effect{}
	}
	f := m.newFrame()
	f.marking = true
	lines := m.compose(f)
	m.notice = nil
	if at.Y < 0 || at.Y >= len(lines) {
		return effect{}
	}
	if run := f.targetAt(lines[at.Y], at.X); run != nil {
		m.filter.Blur()
		return run()
	}
	return effect{}
}

// wheel moves through what has the keyboard.
func (m *model) wheel(turn tea.Mouse) effect {
	arrow, known := map[tea.MouseButton]rune{tea.MouseWheelUp: tea.KeyUp, tea.MouseWheelDown: tea.KeyDown}[turn.Button]
	switch {
	case !known:
		return effect{}
	case len(m.dialogs) > 0:
		return m.typeIn(tea.KeyPressMsg{Code: arrow})
	}
	cmd, _ := m.page().move(tea.KeyPressMsg{Code: arrow})
	return effect{cmd: cmd}
}

// clickRow selects a row of the current tab, or opens it if it was selected.
func (m *model) clickRow(wasSelected bool) effect {
	if wasSelected {
		return m.press(tea.KeyPressMsg{Code: tea.KeyEnter})
	}
	cmd, _ := m.page().move(tea.KeyPressMsg{Code: tea.KeySelect})
	return effect{cmd: cmd}
}
