package edit

import (
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
)

func TestBatchNamesNeverCollide(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.Map(rapid.StringMatching(`(x/)?[aA](-2|_s)?\.(png|jpg|PNG)`), func(name string) string { return filepath.Join(dir, name) })
		sources := rapid.SliceOfNDistinct(name, 1, 8, rapid.ID).Draw(t, "sources")
		names := naming{
			dir: rapid.SampledFrom([]string{"", dir}).Draw(t, "dir"), suffix: rapid.SampledFrom([]string{"", "_s"}).Draw(t, "suffix"),
			format: rapid.SampledFrom([]imaging.Format{"", imaging.PNG}).Draw(t, "format"),
		}
		paths := names.paths(sources)
		for i, path := range paths {
			for j := range paths {
				if i != j && (files.Identity(path) == files.Identity(paths[j]) || path == sources[j]) {
					t.Fatalf("%q go to %q", sources, paths)
				}
			}
		}
	})
}
