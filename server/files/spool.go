package files

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Spool holds content on its way to a destination. It lives in a file, so that
// large replies take no memory and saving is a rename. Writing cannot fail:
// what the disk refuses stays in memory, because it may have been paid for.
type Spool struct {
	file     *os.File // nil when none could be made
	onDisk   int64
	overflow []byte
}

// NewSpool returns an empty spool. The caller discards it.
func (s *Store) NewSpool() *Spool { return s.NewPaidSpool("") }

// NewPaidSpool is [Store.NewSpool] for what the call with that id has paid for.
// If this process dies, [Store.Sweep] rescues it.
func (s *Store) NewPaidSpool(callID string) *Spool {
	dir := s.folder(spoolFolder)
	create := func() (*os.File, error) {
		return os.OpenFile(filepath.Join(dir, s.Process()+"."+callID+"."+rand.Text()[:12]), os.O_RDWR|os.O_CREATE|os.O_EXCL, ordinaryFile)
	}
	file, err := create()
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(dir, privateDir) == nil {
		file, _ = create()
	}
	return &Spool{file: file}
}

// spoolOwner reads the name of a spool's file. One from an earlier version names nobody.
func spoolOwner(path string) (process, callID string, named bool) {
	parts := strings.Split(filepath.Base(path), ".")
	if len(parts) != 3 || parts[0] == "" {
		return "", "", false
	}
	return parts[0], parts[1], true
}

// Write appends p and always succeeds.
func (s *Spool) Write(p []byte) (int, error) {
	written := 0
	if s.inFile() {
		written, _ = s.file.Write(p)
		s.onDisk += int64(written)
	}
	s.overflow = append(s.overflow, p[written:]...)
	return len(p), nil
}

// ReadAt implements [io.ReaderAt].
func (s *Spool) ReadAt(p []byte, offset int64) (int, error) {
	read := 0
	if offset < s.onDisk {
		var err error
		read, err = s.file.ReadAt(p[:min(int64(len(p)), s.onDisk-offset)], offset)
		if err != nil || read == len(p) {
			return read, err
		}
	}
	rest, err := bytes.NewReader(s.overflow).ReadAt(p[read:], offset+int64(read)-s.onDisk)
	return read + rest, err
}

// Data returns a new reader of all that has been written.
func (s *Spool) Data() *io.SectionReader {
	return io.NewSectionReader(s, 0, s.onDisk+int64(len(s.overflow)))
}

// Discard frees the spool. It is harmless after [Store.Save], and when repeated.
func (s *Spool) Discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	*s = Spool{}
}

func (s *Spool) inFile() bool { return s.file != nil && len(s.overflow) == 0 }
