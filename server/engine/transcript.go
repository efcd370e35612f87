package engine

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/models"
)

// checkTranscription refuses what a model that only transcribes cannot do.
func (c *paidCall) checkTranscription(req AnalyzeMediaRequest, transcribes bool) error {
	switch {
	case !transcribes:
	case len(req.JSONSchema) > 0:
		return call.Invalid("%s only transcribes, so it takes no json_schema; leave out one of them", c.model.ID)
	case strings.TrimSpace(req.Prompt) != "":
		c.Warn("%s only transcribes, so the prompt was not sent", c.model.ID)
	}
	return nil
}

// transcription asks for times, and for speakers where the model can tell them apart.
func (c *paidCall) transcription(m *input.Medium, tokens int64) *providers.Transcription {
	limit := time.Duration(c.model.Facts().MaxSpeakerSeconds) * time.Second
	speakers := limit == 0 || cmp.Or(m.Length, models.LongestSound(tokens)) <= limit
	if !speakers && (m.Length > 0 || !c.model.DryRun) {
		c.Warn("%s tells speakers apart only in %.0f minutes or less, so this transcript has times alone; the default model labels speakers at any length", c.model.ID, limit.Minutes())
	}
	return &providers.Transcription{Speakers: speakers, WordTimes: true}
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
		// The words only say where to break the text, which has its own spacing and punctuation.
		start, from, at := s.Start, 0, 0
		writeLine := func(to int) {
			fmt.Fprintf(&text, "[%s] %s%s\n", clock(start), speaker, strings.TrimSpace(s.Text[from:to]))
		}
		for _, word := range s.Words {
			next := strings.Index(s.Text[at:], word.Text)
			if next < 0 {
				break
			}
			at += next
			if before := strings.TrimSpace(s.Text[from:at]); word.Start-start >= longestLine && before != strings.TrimRight(before, ".?!。？！") {
				writeLine(at)
				start, from = word.Start, at
			}
			at += len(word.Text)
		}
		writeLine(len(s.Text))
	}
	return text.String()
}

func clock(at time.Duration) string {
	seconds := int(max(at, 0) / time.Second)
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%02d:%02d", seconds/60, seconds%60)
}
