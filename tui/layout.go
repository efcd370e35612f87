package tui

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// size is a width and a height, in cells.
type size struct{ w, h int }

// inner is the room inside a panel of this size: within its border and a cell of padding.
func (s size) inner() size { return size{max(0, s.w-4), max(0, s.h-2)} }

func spaces(n int) string { return strings.Repeat(" ", max(0, n)) }

// fit cuts or pads text to exactly width cells.
func fit(text string, width int) string {
	have := ansi.StringWidth(text)
	if have > width {
		text = ansi.Truncate(text, max(0, width), "…")
		have = ansi.StringWidth(text) // a wide character may not have fitted
	}
	return text + spaces(width-have)
}

func fitRight(text string, width int) string {
	return fit(spaces(width-ansi.StringWidth(text))+text, width)
}

// fitEnd keeps the end of text, which is the telling part of a path.
func fitEnd(text string, width int) string {
	if extra := ansi.StringWidth(text) - width; extra > 0 {
		return ansi.TruncateLeft(text, extra+1, "…")
	}
	return text
}

// justify puts left and right at the two ends of a line, cutting left if they meet.
func justify(left, right string, width int) string {
	if right == "" {
		return fit(left, width)
	}
	return fit(fit(left, width-ansi.StringWidth(right)-1)+" "+right, width)
}

// firstThatFits returns the first of the wordings that fits, or else the last.
func firstThatFits(width int, variants ...string) string {
	for _, wording := range variants {
		if ansi.StringWidth(wording) <= width {
			return wording
		}
	}
	return variants[len(variants)-1]
}

// wrap breaks text, styled or not, into lines of at most width cells.
func wrap(text string, width int) []string {
	return strings.Split(lipgloss.Wrap(text, max(1, width), ""), "\n")
}

// centre puts each line in the middle of its row, and the block in the middle of the room.
func centre(lines []string, room size) []string {
	out := make([]string, max(0, (room.h-len(lines))/2), max(room.h, len(lines)))
	for _, line := range lines {
		out = append(out, spaces((room.w-ansi.StringWidth(line))/2)+line)
	}
	return out
}

// joinColumns joins blocks, whose lines each have one width, from left to right.
func joinColumns(blocks ...[]string) []string {
	out := make([]string, len(blocks[0]))
	for _, block := range blocks {
		for y := range min(len(out), len(block)) {
			out[y] += block[y]
		}
	}
	return out
}

// overlay puts box on the middle of screen, which is width cells wide.
func overlay(screen, box []string, width int) {
	boxWidth := ansi.StringWidth(box[0])
	left, top := (width-boxWidth)/2, max(0, (len(screen)-len(box))/2)
	for y := range min(len(box), len(screen)) {
		under := screen[top+y]
		before := ansi.Truncate(under, left, "")
		after := ansi.TruncateLeft(under, left+boxWidth, "")
		if ansi.StringWidth(after) > width-left-boxWidth { // the edge fell inside a wide character
			after = " " + ansi.TruncateLeft(under, left+boxWidth+1, "")
		}
		screen[top+y] = fit(before+ansi.ResetStyle, left) + box[y] + after
	}
}

// panel is a rounded box with words set into its border.
type panel struct {
	title, note, footnote string
	focused               bool
	body                  []string
}

// panel draws p at exactly the given size.
func (t *theme) panel(p panel, s size) []string {
	if s.h < 2 {
		return make([]string, max(0, s.h))
	}
	border, edge, title := lipgloss.RoundedBorder(), t.faint, t.strong
	if p.focused {
		edge, title = t.accent, t.title
	}
	rule := func(start, left, right, end string) string {
		left, right = padded(ansi.Truncate(left, max(0, s.w-7), "…")), padded(right)
		room := s.w - 4 - ansi.StringWidth(left)
		if ansi.StringWidth(right) > room {
			right = ""
		}
		line := strings.Repeat(border.Top, max(0, room-ansi.StringWidth(right)))
		return edge.paint(start+border.Top) + left + edge.paint(line) + right + edge.paint(border.Top+end)
	}
	out := make([]string, 0, s.h)
	out = append(out, rule(border.TopLeft, title.paint(p.title), p.note, border.TopRight))
	side, inner := edge.paint(border.Left), s.inner()
	for y := range inner.h {
		line := ""
		if y < len(p.body) {
			line = p.body[y]
		}
		out = append(out, side+" "+fit(line, inner.w)+" "+side)
	}
	return append(out, rule(border.BottomLeft, "", p.footnote, border.BottomRight))
}

func padded(text string) string {
	if text == "" {
		return ""
	}
	return " " + text + " "
}

// empty fills a room that has nothing to show with what is missing and what to do.
func (t *theme) empty(room size, headline, advice string) []string {
	lines := wrap(headline, room.w)
	if advice != "" {
		lines = append(lines, wrap(t.muted.paint(advice), min(room.w, 60))...)
	}
	return centre(lines, room)
}

// fact is a labelled value.
type fact struct{ label, value string }

// facts lines up values after their labels, wrapping long ones and leaving out empty ones.
func (t *theme) facts(width int, facts ...fact) []string {
	labelWidth := 0
	for _, f := range facts {
		labelWidth = max(labelWidth, ansi.StringWidth(f.label)+2)
	}
	var lines []string
	for _, f := range facts {
		if f.value == "" {
			continue
		}
		for _, line := range wrap(f.value, width-labelWidth) {
			lines = append(lines, t.muted.paint(fit(f.label, labelWidth))+line)
			f.label = ""
		}
	}
	return lines
}
