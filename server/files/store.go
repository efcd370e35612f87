package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Folders under gemdeck's home.
const (
	spoolFolder    = "spool"
	replacedFolder = "replaced"
	rescuedFolder  = "rescued"
	locksFolder    = "locks"
	outputsFolder  = "outputs"
)

const maxNameBytes = 255

// Store writes results without losing them, or the files they replace.
type Store struct {
	home    string
	process process
}

// NewStore returns a store that keeps its own files under home.
func NewStore(home string) *Store { return &Store{home: home} }

// CacheDir is for what can be made again.
func (s *Store) CacheDir() string { return s.folder("cache") }

func (s *Store) folder(name string) string { return filepath.Join(s.home, name) }

// Check reports why [Store.Save] would refuse path, and leaves nothing behind.
func (s *Store) Check(path string, overwrite Overwrite) error {
	path = realPath(path)
	old, err := overwrite.open(path)
	if err != nil {
		return err
	}
	if old != nil {
		old.Close()
		if err := canCreate(filepath.Join(s.folder(replacedFolder), "copy")); err != nil {
			return fmt.Errorf("%s cannot be backed up before it is replaced: %w", path, err)
		}
	}
	return canCreate(path)
}

// Save moves the spool's content to path, durably and in one step. A file
// already there is first copied to the path returned. After a failure the spool
// is still readable, for [Store.Rescue].
func (s *Store) Save(spool *Spool, path string, overwrite Overwrite) (replaced string, err error) {
	dirMode, fileMode := ordinaryDir, ordinaryFile
	if within(s.home, path) {
		dirMode, fileMode = privateDir, privateFile
	}
	path = realPath(path)
	dir := filepath.Dir(path)
	if err := makeDir(dir, dirMode); err != nil {
		return "", Describe(err)
	}
	defer syncDir(dir)

	if spool.inFile() && spool.file.Sync() == nil && (fileMode == ordinaryFile || spool.file.Chmod(fileMode) == nil) {
		replaced, err = s.place(spool.file.Name(), path, overwrite)
		if _, needsCopy := errors.AsType[*os.LinkError](err); !needsCopy {
			return replaced, err
		}
	}
	// The spool is on another file system, or partly in memory.
	temp, err := writeTemp(dir, fileMode, copyFrom(spool.Data()))
	if err != nil {
		return "", fmt.Errorf("cannot write in %s: %w", dir, reason(err))
	}
	if replaced, err = s.place(temp, path, overwrite); err != nil {
		_ = os.Remove(temp)
	}
	return replaced, err
}

// Rescue saves content that could not reach its destination, under a name that
// ends like name, and returns the path.
func (s *Store) Rescue(content *io.SectionReader, name string) (string, error) {
	path, err := keep(s.folder(rescuedFolder), name, content)
	if err != nil { // the destination and the home are often one full disk
		return keep(os.TempDir(), "gemdeck-"+name, io.NewSectionReader(content, 0, content.Size()))
	}
	return path, nil
}

func keep(dir, name string, content io.Reader) (string, error) {
	if err := makeDir(dir, privateDir); err != nil {
		return "", Describe(err)
	}
	const room = maxNameBytes - 32
	path := filepath.Join(dir, UniqueName()+"-"+strings.ToValidUTF8(name[max(0, len(name)-room):], ""))
	return path, Describe(WriteAtomic(path, privateFile, copyFrom(content)))
}

// UniqueName returns a new file name, without extension, that sorts by time.
func UniqueName() string {
	return time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8])
}

// canCreate tries a file in the nearest folder above path that exists.
func canCreate(path string) error {
	if len(filepath.Base(path)) > maxNameBytes {
		return fmt.Errorf("a name in %s is longer than %d bytes", path, maxNameBytes)
	}
	dir := filepath.Dir(path)
	info, err := os.Stat(dir)
	switch {
	case err != nil && dir != path:
		return canCreate(dir)
	case err == nil && !info.IsDir():
		return fmt.Errorf("%s is a file, not a folder", dir)
	}
	probe, err := createTemp(dir, privateFile)
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, reason(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// makeDir is os.MkdirAll that also makes the new folders durable.
func makeDir(dir string, perm fs.FileMode) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(parent, perm); err != nil {
		return err
	}
	defer syncDir(parent)
	return os.MkdirAll(dir, perm)
}

// reason leaves out the name of a temporary file, which means nothing to the user.
func reason(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
