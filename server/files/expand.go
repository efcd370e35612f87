package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Expand returns the absolute paths of the wanted files in a folder or that
// match a glob, in any letter case, in natural order and without hidden ones.
// Anything else stands for itself, so that opening it says what is wrong.
func (s Scope) Expand(source string, wanted func(name string) bool) ([]string, error) {
	return s.expand(source, func(path string) bool { return !IsHidden(path) && wanted(filepath.Base(path)) })
}

// ExpandAll is [Scope.Expand] for every file but git's own, hidden ones included.
func (s Scope) ExpandAll(source string) ([]string, error) {
	return s.expand(source, func(path string) bool { return !strings.Contains("/"+path+"/", "/.git/") })
}

// expand asks whether a match is wanted by its path from the folder that is searched.
func (s Scope) expand(source string, wanted func(path string) bool) ([]string, error) {
	s.Trail.listed(s, source)
	if isRemote(source) {
		return []string{source}, nil
	}
	dir, pattern := source, "*"
	switch path, err := s.Find(source); {
	case err != nil && strings.ContainsAny(source, "*?[{"):
		dir, pattern = s.splitGlob(source)
	case err != nil:
		path, err := s.Resolve(source)
		return []string{path}, err
	case !isFolder(path):
		return []string{path}, nil
	}
	dir, err := s.Find(dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	err = doublestar.GlobWalk(os.DirFS(dir), pattern, func(path string, _ fs.DirEntry) error {
		if wanted(path) {
			paths = append(paths, filepath.Join(dir, path))
		}
		return nil
	}, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithCaseInsensitive())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	slices.SortFunc(paths, CompareNatural)
	return paths, nil
}

// splitGlob returns the folder to search and the pattern within it. A folder
// that exists stands for itself, even with a name such as [id].
func (s Scope) splitGlob(source string) (dir, pattern string) {
	source = filepath.ToSlash(source)
	bracket := strings.IndexAny(source, "[{")
	for end := strings.LastIndex(source, "/"); bracket >= 0 && end > bracket; end = strings.LastIndex(source[:end], "/") {
		if path, err := s.Find(source[:end]); err == nil && isFolder(path) {
			return source[:end], source[end+1:]
		}
	}
	return doublestar.SplitPattern(source)
}

// GlobRoot returns the folder that a glob's matches lie under, or "" for any other source.
func (s Scope) GlobRoot(source string) string {
	if _, err := s.Find(source); err == nil || isRemote(source) || !strings.ContainsAny(source, "*?[{") {
		return ""
	}
	dir, _ := s.splitGlob(source)
	dir, _ = s.Find(dir) // then nothing matches either
	return dir
}

// Within reports whether path is dir or lies under it, after following links.
func Within(dir, path string) bool { return within(realPath(dir), realPath(path)) }

// Identity is equal for two absolute paths that some file system would take for one file.
func Identity(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	return strings.ToLower(foldName(realPath(path)))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
