package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsKept reports whether path is a copy of a replaced or trashed file.
func (s *Store) IsKept(path string) bool { return filepath.Dir(path) == s.folder(replacedFolder) }

// Trash moves a file among the kept ones, unless it has come to differ from a digest that is given.
// It is deleted only once note has been told where the copy is.
func (s *Store) Trash(path, digest string, note func(kept string) error) error {
	defer s.lockPath(context.Background(), "save", realPath(path), briefWait)()
	old, err := OpenFile(path)
	if err != nil {
		return err
	}
	found, _ := Digest(old.Data) // what cannot be read cannot be kept either
	kept, err := s.keepReplaced(old)
	old.Close()
	if err == nil {
		err = note(kept)
	}
	switch {
	case err != nil:
		return err
	case digest != "" && found != digest, !old.IsAt(path):
		return fmt.Errorf("%s has changed since it was saved, so it stays", path)
	}
	return Describe(os.Remove(path))
}

// FreeName returns a path beside this one, such as name-word.png or name-word2.png, that no
// file's name starts like. So the numbered variations of it are free too.
func FreeName(path, word string) string {
	dir, name := filepath.Split(filepath.Clean(path))
	ext := filepath.Ext(name)
	base := strings.TrimSuffix(name, ext)
	if i := strings.LastIndex(base, "-"+word); i > 0 && strings.Trim(base[i+1+len(word):], "0123456789") == "" {
		base = base[:i]
	}
	siblings, _ := os.ReadDir(dir) // saving reports a folder that cannot be used
	for n, stem := 2, base+"-"+word; ; n, stem = n+1, fmt.Sprintf("%s-%s%d", base, word, n) {
		if !slices.ContainsFunc(siblings, func(e os.DirEntry) bool { return strings.HasPrefix(strings.ToLower(e.Name()), strings.ToLower(stem)) }) {
			return filepath.Join(dir, stem+ext)
		}
	}
}
