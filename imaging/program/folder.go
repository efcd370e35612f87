package program

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const folderPattern = "gemdeck-work-*"

// A folder holds a program's files. It is locked while in use, so that [Sweep] can tell when its process was killed.
type folder struct {
	path string
	lock *flock.Flock
}

func lockOf(dir string) *flock.Flock { return flock.New(filepath.Join(dir, "lock")) }

func newFolder() (folder, error) {
	Sweep()
	dir, err := os.MkdirTemp("", folderPattern)
	if err != nil {
		return folder{}, err
	}
	f := folder{dir, lockOf(dir)}
	_, _ = f.lock.TryLock() // where nothing can be locked, nothing is swept
	return f, nil
}

func (f folder) file(name string) string { return filepath.Join(f.path, name) }

func (f folder) remove() {
	_ = f.lock.Close()
	_ = os.RemoveAll(f.path) // or a later sweep does
}

// Sweep removes the temporary files of conversions whose process was killed.
func Sweep() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPattern))
	for _, dir := range dirs {
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() {
			continue
		}
		if files, _ := os.ReadDir(dir); len(files) < 2 && time.Since(info.ModTime()) < time.Minute {
			continue // it may be about to be locked
		}
		f := folder{dir, lockOf(dir)}
		if free, _ := f.lock.TryLock(); free {
			f.remove()
		}
	}
}
