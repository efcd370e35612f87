package files

import (
	"path/filepath"
	"slices"
	"strings"
)

// BothNames returns a path as it is, and after following links. A rule about names must hold for both.
func BothNames(path string) []string { return slices.Compact([]string{path, realPath(path)}) }

// IsHidden reports whether a file, or a folder above it, has a name that starts with a dot.
// The open folders, and those above them, do not count: a project may itself lie in a hidden one.
func IsHidden(path string, open ...string) bool {
	for _, dir := range open {
		for _, dir := range BothNames(dir) {
			if rest, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rest) {
				return IsHidden(rest)
			}
		}
	}
	return strings.Contains("/"+filepath.ToSlash(path), "/.")
}
