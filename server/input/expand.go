package input

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
)

const maxBatch = 10_000

// Expand lists the pictures that folders, globs and single sources stand for, each once.
func (l Loader) Expand(patterns ...string) ([]string, error) {
	var sources []string
	seen := map[string]bool{}
	for _, pattern := range patterns {
		found, err := l.expandOne(pattern)
		if err != nil {
			return nil, err
		}
		for _, source := range found {
			if !seen[source] {
				seen[source], sources = true, append(sources, source)
			}
		}
	}
	if len(sources) == 0 || len(sources) > maxBatch {
		return nil, call.Invalid("a batch takes from 1 to %d pictures, not %d; give input_path a folder or a glob", maxBatch, len(sources))
	}
	return sources, nil
}

// ExpandEach is [Loader.Expand] for pictures that are referred to by number, so one that is given twice stays.
func (l Loader) ExpandEach(patterns []string) (sources []string, err error) {
	for _, pattern := range patterns {
		found := []string{pattern}
		if l.IsPattern(pattern) {
			if found, err = l.expandOne(pattern); err != nil {
				return nil, err
			}
		}
		sources = append(sources, found...)
	}
	return sources, nil
}

// IsPattern reports whether a source is a folder or a glob.
func (l Loader) IsPattern(source string) bool {
	if strings.Contains(source, "://") || strings.HasPrefix(strings.ToLower(source), "data:") || source == "" {
		return false
	}
	path, err := l.Scope.Find(source)
	if err != nil {
		return strings.ContainsAny(source, "*?[{")
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// expandOne takes SVGs and icons when the pattern names their extension, or there is
// nothing else. Among photos they are usually other forms of the same pictures.
func (l Loader) expandOne(pattern string) ([]string, error) {
	for _, everyFormat := range []bool{false, true} {
		found, err := l.Scope.Expand(pattern, func(name string) bool {
			format, known := imaging.FormatOf(filepath.Ext(name))
			return known && (everyFormat || format != imaging.SVG && format != imaging.ICO || strings.Contains(strings.ToLower(filepath.Ext(pattern)), string(format)))
		})
		if err != nil {
			return nil, call.Invalid("%v", err)
		}
		if len(found) > 0 {
			return found, nil
		}
	}
	return nil, call.Invalid("no pictures found in %s; a folder's subfolders are searched only by a glob such as photos/**/*.jpg", pattern)
}
