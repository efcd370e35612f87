package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// abandonedAfter is longer than any call holds a spool without writing to it.
const abandonedAfter = time.Hour

// Kept is a replaced or rescued file under gemdeck's home.
type Kept struct {
	Path  string    `json:"path"`
	Bytes int64     `json:"bytes"`
	At    time.Time `json:"kept_at"`
}

// Replaced lists the copies of replaced files, oldest first.
func (s *Store) Replaced() ([]Kept, error) { return s.list(replacedFolder) }

// Rescued lists the results that could not reach their destination, oldest first.
func (s *Store) Rescued() ([]Kept, error) { return s.list(rescuedFolder) }

// RescuedFor lists the paths of what [Store.Sweep] rescued of one call.
func (s *Store) RescuedFor(callID string) (paths []string) {
	rescued, _ := s.Rescued() // what cannot be listed cannot be named
	for _, file := range rescued {
		if strings.Contains(filepath.Base(file.Path), "-"+callID+".") {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Sweep clears away the spools of processes that died. A paid one that whole
// accepts is a result that never got saved, and is rescued.
func (s *Store) Sweep(whole func(*io.SectionReader) bool) {
	spools, _ := s.list(spoolFolder) // the next sweep tries again
	for _, spool := range spools {
		process, callID, named := spoolOwner(spool.Path)
		isOld := !strings.HasPrefix(process, processPrefix) && time.Since(spool.At) >= abandonedAfter
		if !isOld && !s.HasEnded(process) {
			continue
		}
		src, err := OpenFile(spool.Path)
		if err != nil {
			continue
		}
		worthKeeping, ending := (callID != "" || !named) && whole(src.Data), sniff(src.Data).Extension()
		src.Close()
		if named {
			ending = "-" + callID + ending
		}
		if !worthKeeping {
			_ = os.Remove(spool.Path)
		} else if dir := s.folder(rescuedFolder); makeDir(dir, privateDir) == nil && os.Chmod(spool.Path, privateFile) == nil {
			_ = os.Rename(spool.Path, filepath.Join(dir, UniqueName()+ending))
		}
	}
}

// TidyHome removes the temporary files and locks that dead processes left in the home.
func (s *Store) TidyHome() {
	for _, dir := range []string{s.home, s.folder(replacedFolder), s.folder(rescuedFolder)} {
		Tidy(dir)
	}
	locks, _ := s.list(locksFolder) // the next process tries again
	for _, lock := range locks {
		// A new one may be about to be locked.
		if time.Since(lock.At) > time.Minute && s.HasEnded(filepath.Base(lock.Path)) {
			_ = os.Remove(lock.Path)
		}
	}
}

// Tidy removes the temporary files that dead processes left in dir. Each is a copy, so nothing is lost.
func Tidy(dir string) {
	folder, err := os.Open(dir)
	if err != nil {
		return
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0) // the next process tries again
	for _, name := range names {
		if !isTemp(name) {
			continue
		}
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}

func (s *Store) list(folder string) ([]Kept, error) {
	dir := s.folder(folder)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Describe(err)
	}
	var kept []Kept
	for _, entry := range entries {
		if folder != spoolFolder && isTemp(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			kept = append(kept, Kept{Path: filepath.Join(dir, entry.Name()), Bytes: info.Size(), At: info.ModTime()})
		}
	}
	slices.SortStableFunc(kept, func(a, b Kept) int { return a.At.Compare(b.At) })
	return kept, nil
}
