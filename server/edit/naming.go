package edit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
)

// naming says where a batch's results go. An empty dir is each
// input's own, and an empty format keeps its extension.
type naming struct {
	dir, prefix, suffix string
	// roots are the folders whose subfolders are made again in dir.
	roots  []string
	format imaging.Format
}

// withoutResults leaves out what a glob found in the results' own folder, so that a batch can be run again.
func (n naming) withoutResults(sources []string) []string {
	if !slices.ContainsFunc(n.roots, func(root string) bool { return files.Within(root, n.dir) && !files.Within(n.dir, root) }) {
		return sources
	}
	return slices.DeleteFunc(sources, func(source string) bool { return filepath.IsAbs(source) && files.Within(n.dir, source) })
}

// paths gives each source a result of its own, which is no other source. Names
// that differ only in letter case count as one, as they do on macOS and Windows.
func (n naming) paths(sources []string) []string {
	if len(n.roots) == 0 && shareAName(sources) { // a shell has expanded the glob
		n.roots = []string{commonFolder(sources)}
	}
	owners := map[string]int{}
	for i, source := range sources {
		name := files.Identity(source)
		if _, shared := owners[name]; shared {
			i = -1 // neither may replace it
		}
		owners[name] = i
	}
	paths := make([]string, len(sources))
	numbered := map[string]int{}
	for i, source := range sources {
		name := fmt.Sprintf("image-%d", i+1)
		if filepath.IsAbs(source) {
			name = filepath.Base(source)
		}
		ext := filepath.Ext(name)
		stem := filepath.Join(n.folderFor(source), n.prefix+strings.TrimSuffix(name, ext)+n.suffix)
		if own, known := imaging.FormatOf(ext); n.format != "" || !known || own == imaging.SVG {
			ext = cmp.Or(n.format, imaging.PNG).Ext()
		}
		paths[i] = stem + ext
		for plain := files.Identity(paths[i]); ; {
			if owner, taken := owners[files.Identity(paths[i])]; !taken || owner == i {
				break
			}
			numbered[plain]++
			paths[i] = fmt.Sprintf("%s-%d%s", stem, numbered[plain]+1, ext)
		}
		owners[files.Identity(paths[i])] = i
	}
	return paths
}

func (n naming) folderFor(source string) string {
	if n.dir == "" {
		return filepath.Dir(source)
	}
	for _, root := range n.roots {
		if sub, err := filepath.Rel(root, filepath.Dir(source)); err == nil && filepath.IsAbs(source) && filepath.IsLocal(sub) {
			return filepath.Join(n.dir, sub)
		}
	}
	return n.dir
}

// shareAName reports whether two files in different folders have one name.
func shareAName(sources []string) bool {
	folders := map[string]string{}
	for _, source := range sources {
		dir, name := filepath.Split(source)
		if other, seen := folders[strings.ToLower(name)]; seen && other != dir && filepath.IsAbs(source) {
			return true
		}
		folders[strings.ToLower(name)] = dir
	}
	return false
}

// commonFolder returns the deepest folder that holds all of the sources that are files.
func commonFolder(sources []string) (dir string) {
	for _, source := range sources {
		if !filepath.IsAbs(source) {
			continue
		}
		dir = cmp.Or(dir, filepath.Dir(source))
		for dir != filepath.Dir(dir) && !strings.HasPrefix(source, dir+string(filepath.Separator)) {
			dir = filepath.Dir(dir)
		}
	}
	return dir
}
