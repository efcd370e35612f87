package tui

import (
	"math"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/usage"
)

// scaleToSteps is part of whole in steps, rounded so that anything above nothing shows.
func scaleToSteps(part, whole usage.Money, steps int) int {
	if part <= 0 {
		return 0
	}
	if part >= whole {
		return steps
	}
	return min(steps, max(1, int(math.Round(float64(part)/float64(whole)*float64(steps)))))
}

// gauge shows how much of the limit is spent, held and left, each in its own texture.
func (t *theme) gauge(spent, held, limit usage.Money, width int) string {
	width = max(0, width)
	full := scaleToSteps(spent, limit, width)
	half := min(width-full, scaleToSteps(held, limit, width))
	return t.level(spent+held, limit).paint(strings.Repeat("█", full)+strings.Repeat("▒", half)) +
		t.faint.paint(strings.Repeat("░", width-full-half))
}

// level is the colour for having used this much of the limit.
func (t *theme) level(used, limit usage.Money) ink {
	switch percent := scaleToSteps(used, limit, 100); {
	case percent >= 90 || limit == 0:
		return t.bad
	case percent >= 70:
		return t.warn
	}
	return t.good
}

// columns draws values as upright bars of pitch cells each, gap included. The last is today's.
func (t *theme) columns(values []usage.Money, pitch, height int) []string {
	eighths := []rune(" ▁▂▃▄▅▆▇█")
	peak, gap := slices.Max(values), 1+pitch/6
	lines := make([]string, height)
	for y := range lines {
		floor := 8 * (height - 1 - y)
		for i, value := range values {
			color, glyph := t.accent, eighths[max(0, min(8, scaleToSteps(value, peak, 8*height)-floor))]
			switch {
			case value == 0 && floor == 0:
				color, glyph = t.faint, eighths[1]
			case i == len(values)-1:
				color = t.money
			}
			lines[y] += color.paint(strings.Repeat(string(glyph), max(1, pitch-gap)))
			if i < len(values)-1 {
				lines[y] += spaces(min(gap, pitch-1))
			}
		}
	}
	return lines
}

// bar draws value as a level bar, which is width cells long at peak.
func (t *theme) bar(value, peak usage.Money, width int) string {
	full := scaleToSteps(value, peak, width)
	return t.accent.paint(strings.Repeat("━", full)) + t.faint.paint(strings.Repeat("─", width-full))
}
