package words

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/output"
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

func FuzzSubtitles(f *testing.F) {
	f.Add(`{"cues":[{"start":"1:30.5","end":99,"text":"a\n\n1 --> 2"},{"start":4,"end":3,"text":"<i>"}]}`)
	valid := regexp.MustCompile(`^(\d+\n\d{2,}:\d\d:\d\d,\d{3} --> \d{2,}:\d\d:\d\d,\d{3}\n[^\r\n]+\n\n)+$`)
	f.Fuzz(func(t *testing.T, answer string) {
		order := &Order{call: &call.Call{}, to: &output.Destination{Ext: ".srt"}}
		if text, err := order.subtitles(providers.Reply{Text: answer}); err == nil && !valid.MatchString(text) {
			t.Errorf("%q", text)
		}
	})
}
