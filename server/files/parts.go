package files

import (
	"io"
	"os"
	"path/filepath"
	"time"
)

const (
	// partsFolder has the paid parts of results that are not yet whole.
	partsFolder  = "parts"
	partsKeptFor = 30 * 24 * time.Hour
)

// KeepPart stores a part under a name that only a repeat of its request knows.
func (s *Store) KeepPart(name string, content *io.SectionReader) error {
	if err := makeDir(s.folder(partsFolder), privateDir); err != nil {
		return Describe(err)
	}
	return Describe(WriteAtomic(filepath.Join(s.folder(partsFolder), name), privateFile, copyFrom(content)))
}

// OpenPart returns the part of that name, if it is kept.
func (s *Store) OpenPart(name string) (*Source, bool) {
	part, err := OpenFile(filepath.Join(s.folder(partsFolder), name))
	return part, err == nil
}

// DropParts deletes the parts of a result that is whole, and any that nobody came back for.
func (s *Store) DropParts(names []string) {
	for _, name := range names {
		_ = os.Remove(filepath.Join(s.folder(partsFolder), name)) // or it goes with age
	}
	kept, _ := s.list(partsFolder)
	for _, part := range kept {
		if time.Since(part.At) > partsKeptFor {
			_ = os.Remove(part.Path)
		}
	}
}
