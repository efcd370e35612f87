package input

import (
	"path/filepath"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
)

const maxBatch = 10_000

// Expand lists the pictures that folders, globs and single sources stand for, each once.
func (l Loader) Expand(patterns ...string) ([]string, error) {
	var sources []string
	seen := map[string]bool{}
	for _, pattern := range patterns {
		found, err := l.Scope.Expand(pattern, func(name string) bool {
			format, known := imaging.FormatOf(filepath.Ext(name))
			return known && format != imaging.SVG && format != imaging.ICO
		})
		if err != nil {
			return nil, call.Invalid("%v", err)
		}
		if len(found) == 0 {
			return nil, call.Invalid("no pictures found in %s; a folder's subfolders are searched only by a glob such as photos/**/*.jpg", pattern)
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
