package usage

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
)

// maxIndexed is how much of a text can be searched. A prompt may be a whole piped file.
const maxIndexed = 32 << 10

// The words of facts start with a private character, so that no typed prefix has to pass over them.
const savedWord = "\ue000saved"

func projectWord(project string) string {
	return fmt.Sprintf("\ue000%.16x", sha256.Sum256([]byte(project)))
}

// indexable makes a word of each character in the scripts that use no spaces. Their words are then phrases.
func indexable(text string) string {
	var spaced strings.Builder
	for _, r := range text[:min(len(text), maxIndexed)] {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			spaced.WriteString(" " + string(r) + " ")
		} else {
			spaced.WriteRune(r)
		}
	}
	return spaced.String()
}

// searchTerm quotes a typed word as a prefix, so that nothing in it is syntax. It is empty for bare punctuation.
func searchTerm(word string) string {
	isPart := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }
	parts := strings.FieldsFunc(indexable(word), func(r rune) bool { return !isPart(r) })
	if len(parts) == 0 {
		return ""
	}
	return `"` + strings.Join(parts, " ") + `"*`
}
