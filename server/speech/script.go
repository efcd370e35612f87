// Package speech divides a text into the requests that speak it, and makes one
// sound file of their replies. It sends nothing.
package speech

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

const (
	// DefaultVoice speaks when a call names none.
	DefaultVoice = "Kore"
	// MaxRunes is the longest text, about two hours of speech.
	MaxRunes = 100_000

	// maxPartBytes take about four minutes, which leaves a slow style room within the 11 that a model can speak.
	maxPartBytes = 4000
	// Ordinary speech takes under 2 tokens a byte. The cap allows for numbers, pauses and a slow style.
	tokensPerByte, leastTokens, usualMostTokens = 8, 750, 16_384
)

// Script is what to say, and in which voices.
type Script struct {
	Text  string `json:"text"`
	Voice string `json:"voice"`
	// Voices reads Text as a dialogue, whose lines start with these names and a colon.
	Voices map[string]string `json:"voices"`
	// Style says how to speak, and is not spoken.
	Style string `json:"style"`
}

// Requests returns what to send, in the order in which it is heard.
func (s Script) Requests(model *providers.Model) ([]providers.Request, error) {
	turns, err := s.turns()
	if err != nil {
		return nil, err
	}
	var requests []providers.Request
	for _, turns := range group(turns) {
		request := providers.Request{Parts: turns, Output: providers.Audio, Style: s.Style}
		for _, name := range speakersOf(turns) {
			request.Speakers = append(request.Speakers, providers.Speaker{Name: name, Voice: voiceName(cmp.Or(s.Voices[name], s.Voice))})
		}
		if len(request.Speakers) == 1 {
			request.Voice, request.Speakers, request.Parts = request.Speakers[0].Voice, nil, []providers.Part{{Text: turns[0].Text}}
		}
		request.MaxOutputTokens = min(leastTokens+tokensPerByte*sizeOf(turns), cmp.Or(model.MaxOutputTokens, usualMostTokens))
		requests = append(requests, request)
	}
	return requests, nil
}

// CheckVoices refuses a name that is no voice. One with digits or signs is the id of a custom voice, which cannot be in a dialogue.
func (s Script) CheckVoices() error {
	for _, typed := range append(slices.Sorted(maps.Values(s.Voices)), s.Voice) {
		isCustom := strings.ContainsFunc(voiceName(typed), func(r rune) bool { return !unicode.IsLetter(r) })
		if !slices.Contains(providers.Voices(), voiceName(typed)) && (!isCustom || len(s.Voices) > 0) {
			return call.Invalid("%.40q is not a built-in voice; choose from %s", typed, strings.Join(providers.Voices(), ", "))
		}
	}
	return nil
}

// voiceName spells a built-in voice as the API does, and leaves the id of a custom one alone.
func voiceName(typed string) string {
	name := cmp.Or(strings.TrimSpace(typed), DefaultVoice)
	if i := slices.IndexFunc(providers.Voices(), func(voice string) bool { return strings.EqualFold(voice, name) }); i >= 0 {
		return providers.Voices()[i]
	}
	return name
}

// turns returns what each speaker says. Without voices, that is one turn by nobody.
func (s Script) turns() (turns []providers.Part, err error) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(s.Text, "\ufeff"))
	if n := utf8.RuneCountInString(strings.TrimSpace(text)); n == 0 || n > MaxRunes {
		return nil, call.Invalid("text must have from 1 to %d characters, not %d", MaxRunes, n)
	}
	if len(s.Voices) == 0 {
		return []providers.Part{{Text: text}}, nil
	}
	names := slices.Sorted(maps.Keys(s.Voices))
	for i, line := range strings.Split(text, "\n") {
		label, said, labelled := cutLabel(line)
		known := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), label) })
		switch {
		case known >= 0:
			turns = append(turns, providers.Part{Speaker: names[known], Text: said})
		case labelled:
			return nil, call.Invalid("line %d starts with %q, who has no voice; add the name to voices, or join the line to the one above", i+1, label)
		case len(turns) > 0:
			turns[len(turns)-1].Text += "\n" + line
		case strings.TrimSpace(line) != "":
			return nil, call.Invalid("with voices, the text is a dialogue, and line %d must start with a name, as in \"%s: Hello\"", i+1, names[0])
		}
	}
	if !slices.ContainsFunc(turns, func(turn providers.Part) bool { return strings.TrimSpace(turn.Text) != "" }) {
		return nil, call.Invalid("the dialogue has names and no words")
	}
	return turns, nil
}

// cutLabel splits "Ann: Hello", also in Markdown's bold. looksLikeName is false for a sentence, a time or an address.
func cutLabel(line string) (label, rest string, looksLikeName bool) {
	label, rest, found := strings.Cut(strings.Replace(line, "：", ": ", 1), ":")
	if !found {
		return "", line, false
	}
	label, rest = strings.Trim(label, "*_- \t"), strings.TrimPrefix(rest, "**")
	return label, rest, label != "" && len(strings.Fields(label)) <= 2 && strings.TrimLeft(rest, " \t") != rest
}

// group packs turns into parts that one request can speak, and breaks a long turn between sentences.
func group(turns []providers.Part) (parts [][]providers.Part) {
	var part []providers.Part
	for _, turn := range turns {
		for _, sentence := range sentencesOf(turn.Text + "\n") {
			next := providers.Part{Speaker: turn.Speaker, Text: sentence}
			if sizeOf(part)+len(sentence) > maxPartBytes || len(speakersOf(append(slices.Clip(part), next))) > providers.MaxSpeakers {
				parts, part = append(parts, part), nil
			}
			if last := len(part) - 1; last >= 0 && part[last].Speaker == turn.Speaker {
				part[last].Text += sentence
			} else if strings.TrimSpace(sentence) != "" {
				part = append(part, next)
			}
		}
	}
	parts = slices.DeleteFunc(append(parts, part), func(part []providers.Part) bool { return len(part) == 0 })
	for _, part := range parts {
		for i := range part {
			part[i].Text = strings.TrimSpace(part[i].Text)
		}
	}
	return parts
}

// sentencesOf returns pieces of at most maxPartBytes that add up to the text.
func sentencesOf(text string) (pieces []string) {
	// A line that was merely wrapped ends no sentence. Both texts have the same length.
	unwrapped := strings.NewReplacer("\n\n", "\n\n", "\n", " ").Replace(text)
	for found := sentences.FromString(unwrapped); found.Next(); {
		sentence := text[found.Start():found.End()]
		for len(sentence) > maxPartBytes {
			end := maxPartBytes
			for end > maxPartBytes-utf8.UTFMax && !utf8.RuneStart(sentence[end]) {
				end--
			}
			end = cmp.Or(strings.LastIndexAny(sentence[:end], " \n")+1, end)
			pieces, sentence = append(pieces, sentence[:end]), sentence[end:]
		}
		pieces = append(pieces, sentence)
	}
	return pieces
}

func speakersOf(turns []providers.Part) (names []string) {
	for _, turn := range turns {
		if !slices.Contains(names, turn.Speaker) {
			names = append(names, turn.Speaker)
		}
	}
	return names
}

func sizeOf(turns []providers.Part) (size int) {
	for _, turn := range turns {
		size += len(turn.Text)
	}
	return size
}
