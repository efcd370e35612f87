package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// ErrChanged is the error for saving an edit over a file that is no longer the one that was edited.
var ErrChanged = errors.New("changed while it was being edited")

// Overwrite says what a save may replace. The zero value replaces nothing.
type Overwrite struct {
	// Allowed lets a media file be replaced.
	Allowed bool
	// Own, if set, recognises the text that gemdeck wrote, which is then all that may be replaced.
	Own func(old *Source) bool
	// Original, if set, is the only file that may be replaced; anything else is [ErrChanged].
	Original *Source
}

// open returns the file at path if it holds content to keep, nil if it does not, or why it must stay.
func (o Overwrite) open(path string) (*Source, error) {
	old, err := OpenFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	}
	kind, _, _ := strings.Cut(old.MIME(), "/")
	switch {
	case !o.Allowed:
		err = fmt.Errorf("%s exists and overwrite is false", path)
	case o.Original != nil && !o.Original.IsAt(path):
		err = fmt.Errorf("%s %w", path, ErrChanged)
	case isReadOnly(path):
		err = fmt.Errorf("%s is read-only, so it is not replaced", path)
	case old.Data.Size() == 0: // a placeholder, as mktemp makes
	case o.Own == nil && (kind == "image" || kind == "audio" || kind == "video"), o.Own != nil && o.Own(old):
		return old, nil
	case o.Own != nil:
		err = fmt.Errorf("%s exists and gemdeck did not write what it holds, so it is never replaced", path)
	default:
		err = fmt.Errorf("%s exists and is not a media file, so it is never replaced", path)
	}
	old.Close()
	return nil, err
}

// isReadOnly asks the mode too, since root may open anything.
func isReadOnly(path string) bool {
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o222 == 0 {
		return true
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_ = f.Close()
	}
	return errors.Is(err, fs.ErrPermission)
}

// IsAt reports whether path still names the file that was opened, unchanged.
func (s *Source) IsAt(path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(s.info, now) && now.Size() == s.info.Size() && now.ModTime().Equal(s.info.ModTime())
}

// place renames temp to path. Writers that race for one path take turns, so that each keeps the file of the one before.
func (s *Store) place(temp, path string, overwrite Overwrite) (replaced string, err error) {
	defer s.lockPath(context.Background(), "save", path, briefWait)()
	const tries = 5
	for range tries {
		old, err := overwrite.open(path)
		if err != nil {
			return "", err
		}
		if old == nil {
			return "", renameOver(temp, path)
		}
		replaced, err = s.keepReplaced(old)
		old.Close()
		if err != nil {
			return "", fmt.Errorf("%s cannot be backed up before it is replaced: %w", path, err)
		}
		// Another program may have written meanwhile, or another gemdeck while this one was stopped.
		if old.IsAt(path) {
			if err := renameOver(temp, path); err != nil {
				return "", err
			}
			return replaced, nil
		}
	}
	return "", fmt.Errorf("%s keeps changing, so it cannot be backed up", path)
}

// keepReplaced names a copy after its content, so that each is kept once. The
// copy's date is when it was last replaced, which is what pruning goes by.
func (s *Store) keepReplaced(old *Source) (string, error) {
	digest, err := contentName(old.Data)
	if err != nil {
		return "", Describe(err)
	}
	dir := s.folder(replacedFolder)
	path := filepath.Join(dir, digest+sniff(old.Data).Extension())
	defer s.lockPath(context.Background(), "keep", path, briefWait)()
	if kept, err := OpenFile(path); err == nil {
		keptDigest, _ := contentName(kept.Data) // a copy that was since changed is written again
		kept.Close()
		if keptDigest == digest && os.Chtimes(path, time.Time{}, time.Now()) == nil {
			return path, nil
		}
	}
	if err := makeDir(dir, privateDir); err != nil {
		return "", Describe(err)
	}
	return path, Describe(WriteAtomic(path, privateFile, copyFrom(io.NewSectionReader(old.Data, 0, old.Data.Size()))))
}

// contentName needs a hash that cannot be made to collide, which [Digest] is not.
func contentName(data *io.SectionReader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, io.NewSectionReader(data, 0, data.Size()))
	return fmt.Sprintf("%.16x", sum.Sum(nil)), err
}

// Remove deletes a kept file, unless it has been kept again since it was listed.
func (s *Store) Remove(kept Kept) (removed bool, err error) {
	defer s.lockPath(context.Background(), "keep", kept.Path, briefWait)()
	info, err := os.Stat(kept.Path)
	if err == nil && info.ModTime().After(kept.At) {
		return false, nil
	}
	if err = os.Remove(kept.Path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, Describe(err)
}

// CheckOutsideHome refuses a destination among gemdeck's own files. outputs is the folder for results.
func (s *Store) CheckOutsideHome(path, outputs string) error {
	// A name is judged as typed too: config.toml may be a link to elsewhere.
	for _, spell := range []func(string) string{strings.ToLower, Identity} {
		home, path := spell(s.home), spell(path)
		if !within(home, path) {
			continue
		}
		outputs := spell(outputs)
		isOutput := within(spell(s.folder(outputsFolder)), path) || filepath.Dir(path) == outputs ||
			!within(outputs, home) && within(outputs, path)
		if !isOutput {
			return fmt.Errorf("%s is gemdeck's own folder, where tools write only in %s", s.home, outputsFolder)
		}
	}
	return nil
}
