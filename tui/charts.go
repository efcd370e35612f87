package tui

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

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
	case percent >= 95 || limit == 0:
		return t.bad
	case percent >= 80:
		return t.warn
	}
	return t.good
}

// dayChart is a bar for each day, oldest first.
type dayChart struct {
	days  []usage.Totals
	limit *usage.Money
	// marked is the day that stands out.
	marked  int
	onClick func(day int) func() effect
}

func (c dayChart) peak() usage.Money {
	return slices.MaxFunc(c.days, func(a, b usage.Totals) int { return cmp.Compare(a.Cost, b.Cost) }).Cost
}

func dateOf(day usage.Totals) time.Time {
	date, _ := time.Parse(time.DateOnly, day.Name) // the ledger wrote it
	return date
}

// scale returns the amount at the top of the chart, and the row of the limit's line, counted from the
// bottom. The line runs through the middle of a row, so the scale is the finest that puts the limit there.
func (c dayChart) scale(height int) (top usage.Money, limitRow int) {
	const flattens = 10 // times the peak, a limit would leave no bars to see
	peak := c.peak()
	if c.limit == nil || *c.limit/flattens > peak {
		return peak, -1
	}
	for row := height - 1; row >= 0; row-- {
		if top = *c.limit / usage.Money(2*row+1) * usage.Money(2*height); top >= peak {
			return top, row
		}
	}
	return peak, 0
}

// chart draws the bars and the limit's line over their dates.
func (f *frame) chart(c dayChart, room size) []string {
	eighths := []rune(" ▁▂▃▄▅▆▇█")
	pitch, height := (room.w+1)/len(c.days), room.h-1
	gap := 1 + pitch/6
	margin := spaces((room.w + 1 - pitch*len(c.days)) / 2)
	top, limitRow := c.scale(height)
	var lines []string
	for row := height - 1; row >= 0; row-- {
		blank := func(n int) string {
			if row == limitRow {
				return f.warn.paint(strings.Repeat("╌", n))
			}
			return spaces(n)
		}
		line := margin
		bars := make([]string, len(c.days))
		for i, day := range c.days {
			color, steps := f.accent, max(0, min(8, scaleToSteps(day.Cost, top, 8*height)-8*row))
			switch {
			case i == c.marked:
				color = f.money
			case day.Cost == 0:
				color = f.faint
			}
			bar := blank(pitch - gap)
			if steps > 0 || row == 0 {
				bar = color.paint(strings.Repeat(string(eighths[max(1, steps)]), pitch-gap))
			}
			bars[i] = f.clickable(bar, c.onClick(i))
		}
		lines = append(lines, line+strings.Join(bars, blank(gap)))
	}
	return append(lines, margin+f.muted.paint(ansi.Truncate(c.axis(pitch), room.w-len(margin), "")))
}

// axis numbers every day where there is room, and names a month at its first day. Else it dates every few.
func (c dayChart) axis(pitch int) string {
	var line strings.Builder
	for i, day := range c.days {
		switch date := dateOf(day); {
		case pitch >= 4 && date.Day() == 1:
			line.WriteString(fit(date.Format("Jan"), pitch))
		case pitch >= 3:
			line.WriteString(fit(date.Format("2"), pitch))
		case i == 0 || i == 5:
			line.WriteString(fit(date.Format("Jan 2"), 5*pitch))
		case i == len(c.days)-1:
			line.WriteString(fitRight(date.Format("Jan 2"), 4*pitch-1))
		}
	}
	return line.String()
}

// meter is a thin gauge, for the rows of a table.
func (t *theme) meter(used, limit usage.Money, width int) string {
	full := scaleToSteps(used, limit, width)
	return t.level(used, limit).paint(strings.Repeat("━", full)) + t.faint.paint(strings.Repeat("─", width-full))
}

// bar draws value as a level bar, which is width cells long at peak.
func (t *theme) bar(value, peak usage.Money, width int) string {
	full := scaleToSteps(value, peak, width)
	return t.accent.paint(strings.Repeat("━", full)) + t.faint.paint(strings.Repeat("─", width-full))
}
