package files

import (
	"io"
	"os"
	"path/filepath"
)

// writtenFolder has an empty file for each text that gemdeck wrote, named after its content.
const writtenFolder = "written"

// NoteWritten remembers that this text is gemdeck's own. Should that fail, its file is merely never replaced.
func (s *Store) NoteWritten(text *io.SectionReader) {
	if name, err := contentName(text); err == nil && makeDir(s.folder(writtenFolder), privateDir) == nil {
		_ = os.WriteFile(filepath.Join(s.folder(writtenFolder), name), nil, privateFile)
	}
}

// Wrote reports whether a file holds exactly a text that gemdeck wrote.
func (s *Store) Wrote(file *Source) bool {
	name, err := contentName(file.Data)
	if err == nil {
		_, err = os.Stat(filepath.Join(s.folder(writtenFolder), name))
	}
	return err == nil
}
