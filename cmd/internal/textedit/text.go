// Package textedit changes one value in a JSON or TOML text by splicing, so that comments,
// order and spacing stay as they were typed. The text to edit must decode.
package textedit

import "strings"

const (
	blanks     = " \t"
	lineBreaks = "\r\n"
)

func splice(text string, start, end int, insert string) string {
	return text[:start] + insert + text[end:]
}

// newline returns the line end that the text uses.
func newline(text string) string {
	switch at := strings.IndexAny(text, lineBreaks); {
	case at < 0:
		return "\n"
	case strings.HasPrefix(text[at:], "\r\n"):
		return "\r\n"
	default:
		return text[at : at+1]
	}
}

// terminated returns the text with a line end after its last line.
func terminated(text string) string {
	if lineStart(text, len(text)) == len(text) {
		return text
	}
	return text + newline(text)
}

func lineStart(text string, at int) int {
	return strings.LastIndexAny(text[:at], lineBreaks) + 1
}

// lineEnd returns where the line's content ends, before its line end.
func lineEnd(text string, at int) int {
	if n := strings.IndexAny(text[at:], lineBreaks); n >= 0 {
		return at + n
	}
	return len(text)
}

// nextLine returns where the following line starts.
func nextLine(text string, at int) int {
	end := lineEnd(text, at)
	return min(end+len(newline(text[end:])), len(text))
}

// indentAt returns the indentation of the line that holds a position.
func indentAt(text string, at int) string {
	line := text[lineStart(text, at):]
	return line[:len(line)-len(strings.TrimLeft(line, blanks))]
}

func isBlank(text string) bool {
	return strings.Trim(text, blanks+lineBreaks) == ""
}

// cut removes a span and the blanks before it, or its lines if it has them to itself.
func cut(text string, start, end int) string {
	if first := lineStart(text, start); isBlank(text[first:start]) && isBlank(text[end:lineEnd(text, end)]) {
		return splice(text, first, nextLine(text, end), "")
	}
	return strings.TrimRight(text[:start], blanks) + text[end:]
}
