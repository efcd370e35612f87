package tools

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

// readPath takes a string, or one wrapped as other tools want it: ["a.png"], {"path": "a.png"}.
func readPath(content string, isString bool) (any, string) {
	if isString {
		return unquotePath(content), ""
	}
	var list []string
	var wrapped struct{ Data, Path, URL string }
	if json.Unmarshal([]byte(content), &list) == nil && len(list) == 1 {
		return unquotePath(list[0]), ""
	}
	if json.Unmarshal([]byte(content), &wrapped) == nil {
		if source := cmp.Or(wrapped.Data, wrapped.Path, wrapped.URL); source != "" {
			return unquotePath(source), ""
		}
	}
	return nil, "a path or URL"
}

// unquotePath undoes the quotes and backslashes that a path gets when it is copied
// from a file manager or dragged into a terminal. A file that is really so named wins.
func unquotePath(path string) string {
	plain, isQuoted := cutQuotes(strings.TrimSpace(path))
	switch {
	case isQuoted:
		plain = strings.ReplaceAll(plain, `'\''`, `'`)
	case filepath.Separator == '/':
		plain = unescapeShell(plain)
	}
	if plain == path || plain == "" {
		return path
	}
	if _, err := os.Lstat(path); err == nil {
		return path
	}
	return plain
}

func cutQuotes(path string) (inner string, found bool) {
	for _, pair := range [][2]string{{`"`, `"`}, {`'`, `'`}, {"`", "`"}, {"“", "”"}, {"‘", "’"}} {
		if rest, opens := strings.CutPrefix(path, pair[0]); opens {
			if inner, found = strings.CutSuffix(rest, pair[1]); found {
				return inner, true
			}
		}
	}
	return path, false
}

// unescapeShell drops the backslashes, if each is one that a shell needs. Those of a Windows path are not.
func unescapeShell(path string) string {
	const special = " \t!\"#$&'()*,;<=>?[]^`{|}~"
	pieces := strings.Split(path, `\`)
	for _, piece := range pieces[1:] {
		if piece == "" || !strings.Contains(special, piece[:1]) {
			return path
		}
	}
	return strings.Join(pieces, "")
}
