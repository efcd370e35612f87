package words

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestCuesAreOrderedAndLoseNoWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.Map(rapid.IntRange(-5, 40), func(n int) time.Duration { return time.Duration(n) * 400 * time.Microsecond })
		given := rapid.SliceOf(rapid.Custom(func(t *rapid.T) cue {
			return cue{at.Draw(t, "start"), at.Draw(t, "end"), rapid.SampledFrom([]string{"", "x", "x\n\nx"}).Draw(t, "text")}
		})).Draw(t, "cues")
		lost, previous := 0, time.Duration(0)
		for _, c := range given {
			lost += strings.Count(c.text, "x")
		}
		for _, c := range arrange(given) {
			if c.start < previous || c.end <= c.start || c.text == "" || strings.Contains(c.text, "\n") {
				t.Fatalf("%+v after %v", c, previous)
			}
			lost, previous = lost-strings.Count(c.text, "x"), c.end
		}
		if lost != 0 {
			t.Fatalf("%d words were lost", lost)
		}
	})
}
