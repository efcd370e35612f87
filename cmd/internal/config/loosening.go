package config

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/server/files"
)

// looseningDelay is how long a limit, a pause or a confinement outlives an edit that gemdeck did
// not make. An editor's save leaves a file empty, half written or missing for a moment.
const looseningDelay = 5 * time.Second

// The tests for a row's loosens. Each compares two parsed values, of which after is nil when it is gone.

func higherLimit(before, after any) bool {
	return before != Off && (after == nil || lower(before, after))
}

func switchedOff(before, after any) bool { return before == true && after != true }

func widerRoots(before, after any) bool {
	roots, _ := after.([]string)
	return len(roots) == 0 || slices.ContainsFunc(roots, func(dir string) bool {
		return !slices.ContainsFunc(before.([]string), func(root string) bool {
			inside, err := filepath.Rel(root, dir)
			return err == nil && filepath.IsLocal(inside)
		})
	})
}

// A memo is what a file of settings last put in force, kept on disk for every process.
type memo struct {
	Values map[string]string `json:"values"` // by key
	// While the file cannot date its own change, Since dates it and Seen is when that was last confirmed.
	Since time.Time `json:"since,omitzero"`
	Seen  time.Time `json:"seen,omitzero"`
}

// memoPath does not spell out the file, whose path may name a project.
func (s *Store) memoPath(file string) string {
	if file == s.Path() {
		return filepath.Join(s.home, "last-settings", "config.json")
	}
	return filepath.Join(s.home, "last-settings", fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(file))))
}

func (s *Store) readMemo(file string) string {
	if text, unsaved := s.unsavedMemos.Load(file); unsaved {
		return text.(string)
	}
	text, _ := os.ReadFile(s.memoPath(file))
	return string(text)
}

// writeMemo replaces the memo whose text is old. Values that guard nothing need none.
// In a home that cannot be written, the memo serves this process alone.
func (s *Store) writeMemo(file, old string, m memo) {
	var text []byte
	for name := range m.Values {
		if k, err := s.lookup(name); err == nil && k.loosens != nil {
			text, _ = json.Marshal(m) // strings and times always encode
			break
		}
	}
	var err error
	switch path := s.memoPath(file); {
	case string(text) == old:
		return
	case text == nil:
		if err = os.Remove(path); os.IsNotExist(err) {
			err = nil
		}
	default:
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = files.WriteAtomic(path, 0o600, func(w io.Writer) error {
				_, err := w.Write(text)
				return err
			})
		}
	}
	if s.unsavedMemos.Delete(file); err != nil {
		s.unsavedMemos.Store(file, string(text))
	}
}

// inForce returns the values of a file that count now, and whether some of them are older ones
// that have yet to give way. It brings the file's memo, whose text is given, up to date.
func (s *Store) inForce(file string, from Source, values map[string]string, memoText string) (_ map[string]string, delayed bool) {
	var last memo
	_ = json.Unmarshal([]byte(memoText), &last) // a damaged memo is as good as none
	kept := map[string]string{}
	for name, text := range last.Values {
		k, err := s.lookup(name)
		if err != nil || k.loosens == nil {
			continue
		}
		before, err := k.parse(text, from)
		if err != nil {
			continue
		}
		var after any
		if values[name] != "" {
			if after, err = k.parse(values[name], from); err != nil {
				return values, false // calls are refused meanwhile, and the memo waits for the correction
			}
		}
		if k.loosens(before, after) {
			kept[name] = text
		}
	}
	next := memo{Values: values}
	if len(kept) > 0 && s.now().Sub(s.changedAt(file, last, &next)) < looseningDelay {
		// The file may be half written, so what it lacks keeps its value too.
		next.Values = last.Values
		maps.Copy(next.Values, values)
		maps.Copy(next.Values, kept)
		s.writeMemo(file, memoText, next)
		return next.Values, true
	}
	s.writeMemo(file, memoText, memo{Values: values})
	return values, false
}

// changedAt returns when a file last changed. A missing one is dated by its folder, but only when
// it is first missed, since much else changes a folder. That date goes into next.
func (s *Store) changedAt(file string, last memo, next *memo) time.Time {
	now := s.now()
	changed, err := changeTime(file)
	if err == nil && changed.Sub(now) < time.Second {
		return changed
	}
	if unseen := now.Sub(last.Seen); unseen >= 0 && unseen < looseningDelay {
		next.Since, next.Seen = last.Since, last.Seen
		if unseen > looseningDelay/10 {
			next.Seen = now
		}
		return next.Since
	}
	next.Since, next.Seen = now, now
	if folder, statErr := os.Stat(filepath.Dir(file)); err != nil && statErr == nil && folder.ModTime().Before(now) {
		next.Since = folder.ModTime()
	}
	return next.Since
}

// dotEnvInForce is inForce for the one guard that a .env file can give.
func (s *Store) dotEnvInForce(from Source, content, memoText string) (variables map[string]string, delayed bool) {
	variables = parseDotEnv(content)
	values := map[string]string{}
	if limit := variable(variables[budgetVariable]); limit != "" {
		values[KeyBudget] = limit
	}
	if _, err := parseDollars(values[KeyBudget]); err != nil && len(values) > 0 {
		return variables, false // the text may be anything, and stays out of the memo
	}
	values, delayed = s.inForce(s.dotEnvPath(from), from, values, memoText)
	variables[budgetVariable] = values[KeyBudget]
	return variables, delayed
}

// acceptChanges tells every process that gemdeck itself has changed these settings, so that they
// count at once. inForce are the values that counted before.
func (s *Store) acceptChanges(names []string, inForce, stored map[string]string) {
	for _, name := range names {
		if value, ok := stored[name]; ok {
			inForce[name] = value
		} else {
			delete(inForce, name)
		}
	}
	maps.DeleteFunc(inForce, func(name, _ string) bool { return !s.isSetting(name) })
	s.writeMemo(s.Path(), s.readMemo(s.Path()), memo{Values: inForce})
}

func (s *Store) isSetting(name string) bool {
	_, err := s.lookup(name)
	return err == nil
}

// allSettings reports whether values may go into a memo. A stray name may hold a secret.
func (s *Store) allSettings(values map[string]string) bool {
	for name := range values {
		if !s.isSetting(name) {
			return false
		}
	}
	return true
}
