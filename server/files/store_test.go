package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"
)

func spoolOf(t *testing.T, store *Store, content string) *Spool {
	t.Helper()
	spool := store.NewSpool()
	t.Cleanup(spool.Discard)
	_, _ = io.WriteString(spool, content)
	return spool
}

func modeOf(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info.Mode().Perm()
}

func TestSaveKeepsWhatItReplaces(t *testing.T) {
	s := newScope(t)
	target := put(t, filepath.Join(s.Base, "real.png"), png+"old")
	must(t, os.Chmod(target, 0o640))
	link := filepath.Join(s.Base, "link.png")
	must(t, os.Symlink("real.png", link))

	replaced, err := s.Store.Save(spoolOf(t, s.Store, png+"new"), link, Overwrite{Allowed: true})
	must(t, err)
	if contentOf(t, target) != png+"new" || contentOf(t, replaced) != png+"old" {
		t.Error("the new file is not behind the link, or the old one was not kept")
	}
	if modeOf(t, target) != 0o640 || modeOf(t, replaced) != 0o600 || modeOf(t, filepath.Dir(replaced)) != 0o700 {
		t.Errorf("modes: target %v, copy %v", modeOf(t, target), modeOf(t, replaced))
	}
}

func TestRacingWritersLoseNothing(t *testing.T) {
	s := newScope(t)
	path := filepath.Join(s.Base, "new", "a.png")
	const writers = 16
	var wg sync.WaitGroup
	for i := range writers {
		store := NewStore(s.Store.home) // as another process would have
		spool := spoolOf(t, store, fmt.Sprint(png, i))
		wg.Go(func() {
			if _, err := store.Save(spool, path, Overwrite{Allowed: true}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	kept, err := s.Store.Replaced()
	must(t, err)
	versions := map[string]bool{contentOf(t, path): true}
	for _, file := range kept {
		versions[contentOf(t, file.Path)] = true
	}
	if len(versions) != writers {
		t.Errorf("%d of %d versions survive", len(versions), writers)
	}
}

func TestUnusableDestinations(t *testing.T) {
	s := newScope(t)
	notes := put(t, filepath.Join(s.Base, "notes.png"), "<p>mine")
	picture := put(t, filepath.Join(s.Base, "a.png"), png)
	protected := put(t, filepath.Join(s.Base, "protected.png"), png)
	must(t, os.Chmod(protected, 0o444))
	for _, tt := range []struct {
		path      string
		overwrite bool
		cause     string
	}{
		{notes, true, "not a media file"},
		{picture, false, "overwrite is false"},
		{protected, true, "is read-only"},
		{s.Base, true, "is a folder"},
		{filepath.Join(notes, "deep", "a.png"), true, "is a file, not a folder"},
		{filepath.Join(s.Base, "new", strings.Repeat("n", 300), "a.png"), true, "longer than 255"},
	} {
		wantError(t, s.Store.Check(tt.path, Overwrite{Allowed: tt.overwrite}), tt.cause)
		spool := spoolOf(t, s.Store, png+"paid")
		if _, err := s.Store.Save(spool, tt.path, Overwrite{Allowed: tt.overwrite}); err == nil {
			t.Errorf("saved to %s", tt.path)
		}
		rescued, err := s.Store.Rescue(spool.Data(), "a.png")
		must(t, err)
		if contentOf(t, rescued) != png+"paid" {
			t.Error("the rescued file differs")
		}
	}
	if contentOf(t, notes) != "<p>mine" || contentOf(t, picture) != png {
		t.Error("a refused destination changed")
	}
}

func TestCheckLeavesNothingBehind(t *testing.T) {
	s := newScope(t)
	must(t, s.Store.Check(filepath.Join(s.Base, "a", "b", "c.png"), Overwrite{Allowed: true}))
	if entries, _ := os.ReadDir(s.Base); len(entries) > 0 {
		t.Errorf("left %v", entries)
	}
}

func TestSpoolSurvivesADiskThatRefuses(t *testing.T) {
	s := newScope(t)
	spool := spoolOf(t, s.Store, png)
	readOnly, err := os.Open(spool.file.Name())
	must(t, err)
	must(t, spool.file.Close())
	spool.file = readOnly
	_, _ = io.WriteString(spool, "the rest")
	must(t, iotest.TestReader(spool.Data(), []byte(png+"the rest")))

	homeless := NewStore(filepath.Join(put(t, filepath.Join(s.Base, "file"), ""), "home"))
	for i, spool := range []*Spool{spool, spoolOf(t, homeless, png+"the rest")} {
		path := filepath.Join(s.Base, fmt.Sprint(i, ".png"))
		_, err := homeless.Save(spool, path, Overwrite{Allowed: true})
		must(t, err)
		if contentOf(t, path) != png+"the rest" {
			t.Errorf("saved %q", contentOf(t, path))
		}
	}
}

func TestWriteAtomicLeavesTheOldFileOnFailure(t *testing.T) {
	path := put(t, filepath.Join(t.TempDir(), "config"), "old")
	err := WriteAtomic(path, 0o600, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return errors.New("disk full")
	})
	wantError(t, err, "disk full")
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || contentOf(t, path) != "old" {
		t.Errorf("folder holds %v, file holds %q", entries, contentOf(t, path))
	}
}

func TestSweepRescuesWholeResultsOnly(t *testing.T) {
	s := newScope(t)
	spools := s.Store.folder(spoolFolder)
	old := time.Now().Add(-2 * abandonedAfter)
	must(t, os.Chtimes(put(t, filepath.Join(spools, "whole"), png+"whole"), old, old))
	must(t, os.Chtimes(put(t, filepath.Join(spools, "cut"), png), old, old))
	inUse := put(t, filepath.Join(spools, "in-use"), png)

	s.Store.Sweep(func(data *io.SectionReader) bool { return data.Size() > int64(len(png)) })
	left, _ := s.Store.list(spoolFolder)
	rescued, _ := s.Store.Rescued()
	if len(left) != 1 || left[0].Path != inUse || len(rescued) != 1 || filepath.Ext(rescued[0].Path) != ".png" {
		t.Errorf("left %v, rescued %v", left, rescued)
	}
}

func TestHalfWrittenCopiesAreNotKeptFilesAndGoOnceOld(t *testing.T) {
	s := newScope(t)
	dir, old := s.Store.folder(replacedFolder), time.Now().Add(-2*abandonedAfter)
	inUse := put(t, filepath.Join(dir, ".gemdeck-NEW.tmp"), png)
	abandoned, kept := put(t, filepath.Join(dir, ".gemdeck-OLD.tmp"), png), put(t, filepath.Join(dir, "notes.tmp"), png)
	must(t, os.Chtimes(abandoned, old, old))
	must(t, os.Chtimes(kept, old, old))

	s.Store.TidyHome()
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) != 2 || left[0] != inUse || left[1] != kept {
		t.Errorf("left %v", left)
	}
	if listed, _ := s.Store.Replaced(); len(listed) != 1 || listed[0].Path != kept {
		t.Errorf("listed %v", listed)
	}
}
