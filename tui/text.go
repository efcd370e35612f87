package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/providers"
)

// sanitize makes text from a model, a client or a file name safe to put on one line of a terminal.
// Invisible formatting goes too: it can reverse text, and terminals disagree about its width.
func sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return r
	}, text)
}

// paragraphs is sanitize for text that keeps its line breaks, wrapped to width.
func paragraphs(text string, width int) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, wrap(strings.TrimRight(sanitize(line), " "), width)...)
	}
	return lines
}

// matches reports whether every word of filter is in one of the texts, in any letter case.
func matches(filter string, texts ...string) bool {
	all := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(filter)), func(word string) bool { return !strings.Contains(all, word) })
}

func count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

// joinWithDots puts dots between the parts that are not empty.
func joinWithDots(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// shortModel drops what nearly every model's id starts with.
func shortModel(id string) string {
	return strings.TrimPrefix(providers.BareModelID(sanitize(id)), "gemini-")
}

// formatDuration is a duration in at most two units.
func formatDuration(d time.Duration) string {
	switch d = max(0, d); {
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
}

// shortTime is a moment in eight cells: its time if that is today, and else its day.
func (f *frame) shortTime(t time.Time) string {
	if t = t.In(f.now.Location()); t.YearDay() == f.now.YearDay() && t.Year() == f.now.Year() {
		return t.Format(time.TimeOnly)
	}
	return t.Format("Jan _2")
}

func (f *frame) fullTime(t time.Time) string {
	return t.In(f.now.Location()).Format("Mon 2 Jan 2006 15:04:05 MST")
}
