package lists

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/gemdeck/gemdeck/imaging"
)

// modelExts returns the extensions of the formats that models draw in.
func modelExts() []string { return []string{imaging.PNG.Ext(), imaging.JPEG.Ext(), imaging.WebP.Ext()} }

func hasExt(name string) bool {
	_, isPicture := imaging.FormatOf(filepath.Ext(name))
	return isPicture
}

// possibleNames returns the files that a name may come to stand for.
func possibleNames(name string) (names []string) {
	if hasExt(name) {
		return []string{name}
	}
	for _, ext := range modelExts() {
		names = append(names, name+ext)
	}
	return names
}

// currentNames returns the first of the possible names that dir has, so that a picture which is made
// again replaces the old one. If it has none, they are all still possible.
func currentNames(dir, name string) []string {
	names := possibleNames(name)
	for i, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return names[i : i+1]
		}
	}
	return names
}

// fileName returns the path within the folder that a row's name stands for, on any system.
// It gets ext, unless it ends in that of a picture.
func fileName(name, ext string) (string, error) {
	parts := strings.Split(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./"), "/")
	for i, part := range parts {
		switch last, isPicture := i == len(parts)-1, hasExt(part); {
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
