package files

import (
	"cmp"
	"path/filepath"
	"strings"
)

// CompareNatural orders paths as a file manager does: walk-2 before walk-10, in any letter case.
func CompareNatural(a, b string) int {
	return cmp.Or(strings.Compare(naturalKey(a), naturalKey(b)), strings.Compare(a, b))
}

// naturalKey puts each number's length before its digits, and makes the end of a
// folder's name or of a stem sort first, so that walk.png precedes walk-2.png.
func naturalKey(path string) string {
	var key strings.Builder
	for rest := strings.ToLower(filepath.ToSlash(path)); rest != ""; {
		digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		switch {
		case digits > 0:
			number := strings.TrimLeft(rest[:digits], "0")
			key.WriteString("0" + string(rune(len(number))) + number)
		case rest[0] == '/':
			key.WriteByte(0)
		case rest[0] == '.':
			key.WriteByte(1)
		default:
			key.WriteByte(rest[0])
		}
		rest = rest[max(digits, 1):]
	}
	return key.String()
}
