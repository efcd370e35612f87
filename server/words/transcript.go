package words

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
)

// A cue is a stretch of words, and when they are spoken.
type cue struct {
	start, end time.Duration
	text       string
}

// writeTranscript gives each turn a line that starts with its time and speaker.
// A long turn gets a new line at the first sentence after each half minute.
func writeTranscript(segments []providers.Segment) string {
	const longestLine = 30 * time.Second
	var text strings.Builder
	speakers := map[string]int{}
	for _, s := range segments {
		var speaker string
		if s.Speaker != "" {
			speakers[s.Speaker] = cmp.Or(speakers[s.Speaker], len(speakers)+1)
			speaker = fmt.Sprintf("Speaker %d: ", speakers[s.Speaker])
		}
		for _, line := range split(s, func(length time.Duration, text string) bool { return length >= longestLine && endsSentence(text) }) {
			fmt.Fprintf(&text, "[%s] %s%s\n", clock(line.start), speaker, line.text)
		}
	}
	return text.String()
}

// split breaks a turn before each word at which the stretch so far isFull.
// The words only say where to break the text, which has its own spacing and punctuation.
func split(s providers.Segment, isFull func(length time.Duration, text string) bool) (cues []cue) {
	current, from, at := cue{start: s.Start}, 0, 0
	for _, word := range s.Words {
		next := strings.Index(s.Text[at:], word.Text)
		if next < 0 {
			break
		}
		at += next
		if current.text = strings.TrimSpace(s.Text[from:at]); current.text != "" && isFull(word.Start-current.start, current.text) {
			cues, current, from = append(cues, current), cue{start: word.Start}, at
		}
		at, current.end = at+len(word.Text), word.End
	}
	return append(cues, cue{current.start, max(current.end, s.End), strings.TrimSpace(s.Text[from:])})
}

func endsSentence(text string) bool { return text != strings.TrimRight(text, ".?!。？！") }

func clock(at time.Duration) string {
	seconds := int(max(at, 0) / time.Second)
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%02d:%02d", seconds/60, seconds%60)
}
