package files

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	privateDir  fs.FileMode = 0o700
	privateFile fs.FileMode = 0o600
	// The user's umask narrows these two.
	ordinaryDir  fs.FileMode = 0o777
	ordinaryFile fs.FileMode = 0o666
)

const tempPrefix, tempSuffix = ".gemdeck-", ".tmp"

// WriteAtomic gives path the content that write produces, so that a crash
// leaves the old file or the new one, whole. It writes through a symlink, and
// an existing file keeps its mode; a new one gets perm. The folder must exist.
func WriteAtomic(path string, perm fs.FileMode, write func(io.Writer) error) error {
	path = realPath(path)
	temp, err := writeTemp(filepath.Dir(path), perm, write)
	if err != nil {
		return err
	}
	if err := renameOver(temp, path); err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	syncDir(filepath.Dir(path))
	return nil
}

// createTemp is os.CreateTemp with a mode that the umask applies to.
func createTemp(dir string, perm fs.FileMode) (*os.File, error) {
	name := filepath.Join(dir, tempPrefix+rand.Text()[:12]+tempSuffix)
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
}

func isTemp(name string) bool {
	return strings.HasPrefix(name, tempPrefix) && strings.HasSuffix(name, tempSuffix)
}

// writeTemp writes and syncs a new hidden file in dir, and returns its path.
func writeTemp(dir string, perm fs.FileMode, write func(io.Writer) error) (string, error) {
	f, err := createTemp(dir, perm)
	if err != nil {
		return "", err
	}
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}

// renameOver moves temp to path, handing on the mode of the file it replaces.
func renameOver(temp, path string) error {
	if old, err := os.Stat(path); err == nil {
		_ = os.Chmod(temp, old.Mode().Perm()) // some file systems have no modes
	}
	return os.Rename(temp, path)
}

// syncDir makes a rename durable. Windows and some network file systems cannot
// sync a folder, and the file is already in place, so a failure changes nothing.
func syncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		_ = d.Close()
	}
}

func copyFrom(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}
