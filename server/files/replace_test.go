package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func replace(t *testing.T, s Scope, name, old string) (kept string) {
	t.Helper()
	kept, err := s.Store.Save(spoolOf(t, s.Store, png+"new"), put(t, filepath.Join(s.Base, name), png+old), Overwrite{Allowed: true})
	must(t, err)
	return kept
}

func TestEachContentIsKeptOnce(t *testing.T) {
	s := newScope(t)
	dated := put(t, filepath.Join(s.Store.folder(replacedFolder), "20270101-101010-abcdefgh-a.png"), png+"earlier")
	first := replace(t, s, "a.png", "same")
	put(t, first, png+"damaged")
	if again := replace(t, s, "b.png", "same"); again != first || contentOf(t, first) != png+"same" {
		t.Errorf("kept as %s and as %s, which holds %q", first, again, contentOf(t, again))
	}
	if kept, _ := s.Store.Replaced(); len(kept) != 2 || contentOf(t, dated) != png+"earlier" {
		t.Errorf("kept %v", kept)
	}
	s.Store.Close()
	if left, _ := os.ReadDir(s.Store.folder(locksFolder)); len(left) > 0 {
		t.Errorf("locks were left: %v", left)
	}
}

func TestPruningSparesWhatWasKeptAgain(t *testing.T) {
	s := newScope(t)
	old := time.Now().AddDate(0, -2, 0)
	for _, content := range []string{"again", "once"} {
		must(t, os.Chtimes(replace(t, s, "a.png", content), old, old))
	}
	listed, err := s.Store.Replaced()
	must(t, err)
	again := replace(t, s, "a.png", "again")
	for _, kept := range listed {
		if removed, err := s.Store.Remove(kept); err != nil || removed != (kept.Path != again) {
			t.Errorf("%s: removed is %t, %v", kept.Path, removed, err)
		}
	}
	if left, _ := s.Store.Replaced(); len(left) != 1 || left[0].Path != again {
		t.Errorf("left %v", left)
	}
}

func TestAStoppedHolderIsNotWaitedFor(t *testing.T) {
	s := newScope(t)
	path := put(t, filepath.Join(s.Base, "a.png"), png+"old")
	for _, purpose := range []string{"edit", "save"} {
		name := put(t, filepath.Join(s.Store.folder(locksFolder), fmt.Sprintf("%s-%.12x", purpose, sha256.Sum256([]byte(Identity(path))))), "")
		stopped := flock.New(name)
		must(t, stopped.Lock())
		defer stopped.Close()
		must(t, os.Chtimes(name, time.Time{}, time.Now().Add(-time.Minute)))
		if _, err := awaitLock(t.Context(), name); !errors.Is(err, errHolderStopped) {
			t.Fatalf("got %v", err)
		}
	}
	end, err := s.Store.TakeTurn(t.Context(), path)
	must(t, err)
	defer end()
	if _, err := s.Store.Save(spoolOf(t, s.Store, png+"paid"), path, Overwrite{Allowed: true}); err != nil || contentOf(t, path) != png+"paid" {
		t.Errorf("not saved: %v", err)
	}
}

func TestATurnIsForOnePathAndEndsWithItsCall(t *testing.T) {
	s := newScope(t)
	ctx, cancel := context.WithCancel(t.Context())
	for _, name := range []string{"a.png", "b.png"} {
		end, err := s.Store.TakeTurn(ctx, filepath.Join(s.Base, name))
		must(t, err)
		defer end()
	}
	cancel()
	end, err := s.Store.TakeTurn(ctx, filepath.Join(s.Base, "a.png"))
	if end(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnEditOfAFileThatChangedIsNotSaved(t *testing.T) {
	s := newScope(t)
	path := put(t, filepath.Join(s.Base, "a.png"), png+"old")
	original, err := OpenFile(path)
	must(t, err)
	defer original.Close()
	put(t, path, png+"another edit")
	_, err = s.Store.Save(spoolOf(t, s.Store, png+"mine"), path, Overwrite{Allowed: true, Original: original})
	if !errors.Is(err, ErrChanged) || contentOf(t, path) != png+"another edit" {
		t.Errorf("got %v", err)
	}
}

func TestToolsWriteOnlyOutputsInTheHome(t *testing.T) {
	s := newScope(t)
	home := s.Store.home
	must(t, os.MkdirAll(home, 0o700))
	must(t, os.Symlink(home, filepath.Join(s.Base, "link")))
	must(t, os.Symlink(filepath.Join(s.Base, "dotfiles"), filepath.Join(home, "config.toml")))
	for _, outputs := range []string{filepath.Join(home, "outputs"), filepath.Join(home, "mine"), home, filepath.Dir(home), s.Base} {
		for path, allowed := range map[string]bool{
			filepath.Join(outputs, "a.png"):                 true,
			filepath.Join(home, "outputs", "deep", "a.png"): true,
			filepath.Join(home, "config.toml", "x.jpg"):     false,
			filepath.Join(home, "replaced", "a.png"):        false,
			filepath.Join(s.Base, "link", "spool", "a.png"): false,
		} {
			if err := s.Store.CheckOutsideHome(path, outputs); (err == nil) != allowed {
				t.Errorf("%s, with outputs in %s: %v", path, outputs, err)
			}
		}
	}
}

func TestWindowsPathsAreTranslatedOrRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("they are native here")
	}
	drives := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(drives, "c", "Users"), 0o700))
	for typed, want := range map[string]string{
		`C:\Users\me\b.png`: drives + "/c/Users/me/b.png", `c:/b.png`: drives + "/c/b.png", "c:b.png": "c:b.png", "é": "é",
		`Q:\b.png`: "", `\\server\share\b.png`: "",
	} {
		if got, err := fromWindows(typed, drives); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gave %q, %v", typed, got, err)
		}
	}
	_, err := newScope(t).Resolve(`Q:\Users\me\b.png`)
	wantError(t, err, "is a Windows path")
}
