package media

import (
	"bytes"
	"encoding/hex"
	"strings"
)

const pdfDelimiters = "\x00\t\n\f\r /%<>[]()"

// parseDictionary reads the dictionary that text begins with, or returns nil if that does not end.
func parseDictionary(text []byte) dictionary {
	d := dictionary{}
	var key string // that still lacks its value
	for depth := 0; len(text) > 0; {
		var value []byte
		switch {
		case bytes.HasPrefix(text, []byte("<<")):
			if depth, text = depth+1, text[2:]; depth == 2 && key != "" {
				d[key], key = []byte{}, ""
			}
			continue
		case bytes.HasPrefix(text, []byte(">>")):
			if depth, text = depth-1, text[2:]; depth == 0 {
				return d
			}
			continue
		case text[0] == '<':
			value, text, _ = bytes.Cut(text[1:], []byte(">"))
			value, _ = hex.AppendDecode([]byte{}, bytes.Join(bytes.Fields(value), nil))
		case text[0] == '(':
			value, text = cutString(text[1:])
		case text[0] == '/' || !strings.ContainsRune(pdfDelimiters, rune(text[0])):
			end := 1 + max(0, bytes.IndexAny(text[1:], pdfDelimiters))
			if value, text = text[:end], text[end:]; depth == 1 && key == "" && value[0] == '/' {
				key = string(value[1:])
				continue
			}
		default:
			text = text[1:]
			continue
		}
		if depth == 1 && key != "" {
			d[key], key = value, ""
		}
	}
	return nil
}

// cutString reads a literal string whose opening bracket has been read.
func cutString(text []byte) (value, rest []byte) {
	value = []byte{}
	for depth := 1; len(text) > 1; {
		b := text[0]
		switch text = text[1:]; b {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return value, text
			}
		case '\\':
			digits := len(text) - len(bytes.TrimLeft(text, "01234567"))
			switch named := strings.IndexByte("nrtbf", text[0]); {
			case digits > 0:
				b = 0
				for _, digit := range text[:min(digits, 3)] {
					b, text = b<<3+digit-'0', text[1:]
				}
			case named >= 0:
				b, text = "\n\r\t\b\f"[named], text[1:]
			case text[0] == '\r' || text[0] == '\n': // the string goes on in the next line
				text = bytes.TrimPrefix(bytes.TrimPrefix(text, []byte("\r")), []byte("\n"))
				continue
			default:
				b, text = text[0], text[1:]
			}
		}
		value = append(value, b)
	}
	return value, nil
}
