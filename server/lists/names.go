package lists

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/gemdeck/gemdeck/imaging"
)

// fileName returns the path within the folder that a row's name stands for, on any system.
// It gets ext, unless it ends in that of a picture.
func fileName(name, ext string) (string, error) {
	parts := strings.Split(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./"), "/")
	for i, part := range parts {
		_, isPicture := imaging.FormatOf(filepath.Ext(part))
		switch last := i == len(parts)-1; {
		case part == "" && i == 0, part == "..", part == "~":
			return "", fmt.Errorf("the name %.80q leads out of the folder", name)
		case part == "", part[0] == '.', isPicture && !last:
			return "", fmt.Errorf("the name %.80q must be a file's, perhaps in subfolders, and not a hidden one", name)
		case strings.ContainsFunc(part, isUnfitForNames):
			return "", fmt.Errorf(`the name %.80q holds a control character or one of :*?"<>|`, name)
		case last && !isPicture:
			parts[i] += ext
		}
	}
	path := filepath.Join(parts...)
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("the name %.80q is reserved on this system", name)
	}
	return path, nil
}

func isUnfitForNames(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(`:*?"<>|\`, r) }

// plainStem makes a prompts file's name fit to start its pictures' names.
func plainStem(name string) string {
	return cmp.Or(strings.TrimLeft(strings.Join(strings.FieldsFunc(name, isUnfitForNames), "-"), "."), "picture")
}
