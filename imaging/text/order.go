package text

import (
	"slices"

	"github.com/go-text/typesetting/bidi"
	"github.com/go-text/typesetting/segmenter"
	"github.com/go-text/typesetting/shaping"
	class "golang.org/x/text/unicode/bidi"
)

// A level is a character's depth in the Unicode bidirectional algorithm. Odd ones run right to left.
type level = bidi.Level

func classOf(r rune) class.Class {
	properties, _ := class.LookupRune(r)
	return properties.Class()
}

// embeddingLevels returns each character's level and the paragraph's, which its first letter decides.
func embeddingLevels(text []rune) (levels []level, base level) {
	direction := bidi.LeftToRight
	isLetter := func(r rune) bool { c := classOf(r); return c == class.L || c == class.R || c == class.AL }
	if first := slices.IndexFunc(text, isLetter); first >= 0 && classOf(text[first]) != class.L {
		direction, base = bidi.RightToLeft, 1
	}
	levels = make([]level, len(text))
	runs := new(bidi.Paragraph).Segment(text, direction)
	for i := range runs.NumRuns() {
		run := runs.Run(i)
		// The library joins a number that ends a right-to-left phrase to the
		// left-to-right text after it, though only the number belongs to the phrase.
		if base == 0 && run.Level == 2 {
			run.End = run.Start + numberLength(text[run.Start:run.End])
		}
		for at := run.Start; at < run.End; at++ {
			levels[at] = run.Level
		}
	}
	return levels, base
}

// numberLength measures the number that text starts with, with its separators and units.
func numberLength(text []rune) (length int) {
	for i, r := range text {
		switch c := classOf(r); {
		case c == class.EN, c == class.AN, c == class.ET, c == class.NSM:
			length = i + 1
		case i > length, c != class.CS && c != class.ES:
			return length
		}
	}
	return length
}

// visualOrder returns a line's runs from left to right: rule L2 of the algorithm.
// The wrapper's own order knows directions only, and misplaces a number within a right-to-left phrase.
func visualOrder(line shaping.Line, levels []level) []shaping.Output {
	runs := slices.Clone(line)
	for depth := slices.Max(levels); depth > 0; depth-- {
		for start := 0; start < len(runs); start++ {
			end := start
			for end < len(runs) && levels[runs[end].Runes.Offset] >= depth {
				end++
			}
			slices.Reverse(runs[start:end])
			start = end
		}
	}
	return runs
}

// lineBreaks marks the places, counted in characters, where a line may end without breaking a word.
func lineBreaks(text []rune) []bool {
	var words segmenter.Segmenter
	words.Init(text)
	breaks := make([]bool, len(text)+1)
	for each := words.LineIterator(); each.Next(); {
		word := each.Line()
		breaks[word.Offset+len(word.Text)] = true
	}
	return breaks
}
