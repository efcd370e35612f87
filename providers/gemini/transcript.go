package gemini

import (
	"strings"
	"time"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
)

// segmentOf fills in from the words whatever the segment itself leaves out.
func segmentOf(t *genai.Transcription) providers.Segment {
	segment := providers.Segment{Speaker: t.SpeakerLabel, Text: strings.TrimSpace(t.Text), Start: t.StartOffset, End: t.EndOffset}
	var words []string
	for _, info := range t.Words {
		if info == nil {
			continue
		}
		word := providers.Word{Text: info.Word}
		word.Start, _ = time.ParseDuration(info.StartOffset) // zero is left out
		word.End, _ = time.ParseDuration(info.EndOffset)
		segment.Words, words = append(segment.Words, word), append(words, word.Text)
	}
	if n := len(segment.Words); n > 0 && segment.End == 0 {
		segment.Start, segment.End = segment.Words[0].Start, segment.Words[n-1].End
	}
	if segment.Text == "" {
		segment.Text = strings.Join(words, " ")
	}
	return segment
}

func transcriptText(segments []providers.Segment) string {
	lines := make([]string, len(segments))
	for i, segment := range segments {
		lines[i] = segment.Text
	}
	return strings.Join(lines, "\n")
}
