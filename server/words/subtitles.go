package words

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
)

const (
	// SubtitlePrompt is the question when subtitles are asked for without one.
	SubtitlePrompt = "Transcribe all that is said, word for word, in its own language."

	cueInstruction = "Answer with subtitles: cues in order, each of at most 7 seconds and 84 characters. " +
		"Times are in seconds from the start, so 1:30.5 is 90.5."
	cueSchema = `{"type":"object","required":["cues"],"properties":{"cues":{"type":"array","items":{"type":"object",` +
		`"required":["start","end","text"],"properties":{"start":{"type":"number"},"end":{"type":"number"},"text":{"type":"string"}}}}}}`

	longestCue, longestCueRunes = 7 * time.Second, 76
	// usualCue is how long words stay that were given no end.
	usualCue = 2 * time.Second
)

// subtitles writes the file's text. A model is never trusted with the syntax, nor with the order.
func (o *Order) subtitles(reply providers.Reply) (string, error) {
	var cues []cue
	for _, segment := range reply.Transcript {
		cues = append(cues, split(segment, func(length time.Duration, text string) bool {
			return length >= longestCue || utf8.RuneCountInString(text) >= longestCueRunes || length >= usualCue && endsSentence(text)
		})...)
	}
	if len(reply.Transcript) == 0 {
		var err error
		if cues, err = readCues(unfence(reply.Text)); err != nil {
			return "", call.Errorf(call.APIError, "the model's cues make no sense: %v", err)
		}
	}
	if cues = arrange(cues); len(cues) == 0 {
		return "", call.Errorf(call.APIError, "the model heard no words, so there are no subtitles")
	}
	if last := &cues[len(cues)-1]; o.Length > 0 && last.start >= o.Length {
		o.call.Warn("the last cue starts at %s, after the recording's end, so the model's times are off; a transcription model gives exact ones", clock(last.start))
	} else if o.Length > 0 {
		last.end = min(last.end, max(o.Length, last.start+time.Millisecond))
	}
	if o.ext() == ".vtt" {
		return "WEBVTT\n\n" + writeCues(cues, '.', strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace), nil
	}
	return writeCues(cues, ',', withoutMarkup), nil
}

// withoutMarkup puts a lookalike for what a player would obey, since SubRip has no escapes.
func withoutMarkup(text string) string {
	text = strings.NewReplacer("-->", "→", `{\`, `{＼`).Replace(text)
	closed := strings.LastIndex(text, ">") + 1
	return strings.ReplaceAll(text[:closed], "<", "‹") + text[closed:]
}

func readCues(answer string) (cues []cue, err error) {
	var given struct {
		Cues []struct {
			Start, End json.RawMessage // models also write times as MM:SS
			Text       string
		}
	}
	if err := json.Unmarshal([]byte(answer), &given); err != nil && json.Unmarshal([]byte(answer), &given.Cues) != nil {
		return nil, err
	}
	for _, c := range given.Cues {
		start, err := readTime(c.Start)
		if len(cues) > 0 && (err != nil || c.Start == nil) { // its words join the cue before, and the rest are not lost to it
			start = cues[len(cues)-1].start
		} else if err != nil {
			return nil, err
		}
		end, _ := readTime(c.End) // one that is missing is made up
		cues = append(cues, cue{start, end, c.Text})
	}
	return cues, nil
}

func readTime(value json.RawMessage) (time.Duration, error) {
	text := strings.Replace(strings.Trim(string(value), `"`), ",", ".", 1) // as SubRip writes it
	if strings.HasPrefix(text, "-") {
		return 0, nil
	}
	at, _, err := input.ParseClip(text, "")
	return at, err
}

// arrange returns cues that have words on one line, in order, each ending after it starts and before the next does.
func arrange(given []cue) (cues []cue) {
	slices.SortStableFunc(given, func(a, b cue) int { return cmp.Compare(a.start, b.start) })
	for _, c := range given {
		c.start, c.end = max(c.start, 0).Round(time.Millisecond), c.end.Round(time.Millisecond)
		c.text = strings.Join(strings.FieldsFunc(c.text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
		if c.end <= c.start {
			c.end = c.start + usualCue
		}
		switch last := len(cues) - 1; {
		case c.text == "":
		case last >= 0 && cues[last].start == c.start:
			cues[last].end, cues[last].text = max(cues[last].end, c.end), cues[last].text+" "+c.text
		case last >= 0:
			cues[last].end = min(cues[last].end, c.start)
			fallthrough
		default:
			cues = append(cues, c)
		}
	}
	return cues
}

func writeCues(cues []cue, decimalMark rune, escape func(string) string) string {
	stamp := func(at time.Duration) string {
		ms := at.Milliseconds()
		return fmt.Sprintf("%02d:%02d:%02d%c%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, decimalMark, ms%1000)
	}
	var text strings.Builder
	for i, c := range cues {
		fmt.Fprintf(&text, "%d\n%s --> %s\n%s\n\n", i+1, stamp(c.start), stamp(c.end), escape(c.text))
	}
	return text.String()
}
