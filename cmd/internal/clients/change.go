package clients

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/server/files"
)

// absentSuffix marks the empty backup that stands for a file that did not exist.
const absentSuffix = ".absent"

// Change is a planned edit of one file.
type Change struct {
	Path     string
	Disabled bool // the user has switched gemdeck's entry off, and it stays so

	before, after state
	scope         Scope
	backups       string
}

// state is a file's content, or the lack of the file.
type state struct {
	content string
	exists  bool
}

// Register plans the edits that make the client start launch.
func (h Host) Register(c Client, scope Scope, launch Launch) ([]Change, error) {
	if !c.Has(scope) {
		return nil, fmt.Errorf("%s has no project settings: use --scope user", c.Name)
	}
	return h.plan(c, scope, h.targets(c, scope), func(change *Change, doc document) error {
		doc, err := doc.with(launch)
		change.after, change.Disabled = state{doc.content(), true}, doc.registration().Disabled
		return err
	})
}

// Remove plans the edits that take gemdeck out of the client's files. A file
// that is still as registering left it goes back to exactly what it was.
func (h Host) Remove(c Client, scope Scope) ([]Change, error) {
	changes, err := h.plan(c, scope, h.candidates(c, scope), func(change *Change, doc document) error {
		if !doc.registered() {
			return nil
		}
		if original, ok := change.original(c); ok {
			change.after = state{c.readable(original.content), original.exists}
			return nil
		}
		doc, err := doc.without()
		change.after.content = doc.content()
		return err
	})
	return slices.DeleteFunc(changes, func(change Change) bool { return !change.Needed() }), err
}

// plan returns the changes that are possible, and why the others are not.
func (h Host) plan(c Client, scope Scope, paths []string, edit func(*Change, document) error) ([]Change, error) {
	var (
		changes  []Change
		failures []error
	)
	for _, path := range paths {
		doc, found, err := c.open(path)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		now := state{doc.content(), found}
		change := Change{Path: path, before: now, after: now, scope: scope, backups: filepath.Join(h.Backups, c.ID)}
		if err = edit(&change, doc); err == nil && change.Needed() && readOnly(path) {
			err = errors.New("the file is read-only")
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", path, err))
			continue
		}
		changes = append(changes, change)
	}
	return changes, errors.Join(failures...)
}

// Needed reports whether the change alters the file.
func (c Change) Needed() bool { return c.before != c.after }

// Apply copies the file to a private backup and then edits it atomically. It
// returns the backup's path, or "" when there was nothing to copy.
func (c Change) Apply() (backup string, err error) {
	if !c.Needed() {
		return "", nil
	}
	backup = filepath.Join(c.backups, time.Now().UTC().Format("20060102-150405.000-")+c.backupName(c.after))
	if !c.before.exists {
		backup += absentSuffix
	}
	if err := write(backup, c.before.content, User); err != nil {
		return "", fmt.Errorf("backing up %s: %w", c.Path, err)
	}

	// A running client rewrites its own settings at any time.
	content, found, err := readFile(c.Path)
	switch now := (state{content, found}); {
	case err != nil, now == c.after:
	case now != c.before:
		err = fmt.Errorf("%s has just been changed by another program", c.Path)
	case c.after.exists || isSymlink(c.Path):
		err = write(c.Path, c.after.content, c.scope)
	default:
		err = os.Remove(c.Path)
	}
	if err != nil {
		return "", errors.Join(err, os.Remove(backup))
	}
	if !c.before.exists {
		return "", nil
	}
	return backup, nil
}

// backupName ties a backup to the file and to what the edit made of it.
func (c Change) backupName(result state) string {
	digest := sha256.Sum256([]byte(c.Path + "\x00" + result.content))
	return fmt.Sprintf("%x-%s", digest[:6], filepath.Base(c.Path))
}

// original returns what the file was before gemdeck was added, if adding it
// produced the file's present content.
func (c Change) original(client Client) (state, bool) {
	for _, backup := range slices.Backward(glob(c.backups, "*-"+c.backupName(c.before)+"*")) {
		if doc, found, err := client.open(backup); err == nil && found && !doc.registered() {
			return state{doc.content(), !strings.HasSuffix(backup, absentSuffix)}, true
		}
	}
	return state{}, false
}

// write saves a file. A new one is private unless it belongs to a project.
func write(path, content string, scope Scope) error {
	var perm fs.FileMode = 0o700
	if scope == Project {
		perm = 0o777
	}
	if err := os.MkdirAll(filepath.Dir(path), perm); err != nil {
		return err
	}
	return files.WriteAtomic(path, perm&^0o111, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
}

// readOnly tells what a rename would not: that the user has locked the file.
func readOnly(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o200 == 0
}

func isSymlink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
