// Package files finds, loads and safely writes media.
//
// A [Scope] turns what a caller typed into paths and open sources. A [Store]
// writes results so that neither they nor the files they replace can be lost.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxPathBytes = 4096

// Scope is where one call's paths start and how far they may reach.
type Scope struct {
	// Base is the folder that relative paths start from.
	Base string
	// UserHome is what a leading ~/ stands for.
	UserHome string
	// Roots, when not empty, confines every path to these folders.
	Roots []string
	// AllowPrivateURLs lets fetches reach loopback and private addresses.
	AllowPrivateURLs bool
	// Store holds downloads while they are in use.
	Store *Store
	// Trail, if set, notes the sources that are opened and listed.
	Trail *Trail
	// Opened, if set, is shown each input that [Scope.Open] returns, from any goroutine.
	Opened func(source string, src *Source)
}

// Resolve returns the absolute form of a path or file:// URL, which need not exist.
func (s Scope) Resolve(path string) (string, error) {
	if hasScheme(path, "file:") {
		var err error
		if path, err = PathOfURL(path); err != nil {
			return "", err
		}
	}
	switch {
	case strings.TrimSpace(path) == "":
		return "", errors.New("the path is empty")
	case len(path) > maxPathBytes:
		return "", fmt.Errorf("%.20q… is too long for a path; give a file's content as data:TYPE;base64,DATA", path)
	case startsWithVariable(path):
		return "", fmt.Errorf("%s starts with a variable, which is not expanded; use ~/ or an absolute path", path)
	}
	path, err := fromWindows(path, wslDrives)
	switch {
	case err != nil:
		return "", err
	case startsAtHome(path):
		path = filepath.Join(s.UserHome, path[1:])
	case !filepath.IsAbs(path):
		s.Trail.startedAt(s.Base)
		path = filepath.Join(s.Base, path)
	}
	path = filepath.Clean(path)
	return path, s.confine(path)
}

// IsRelative reports whether a source or destination depends on [Scope.Base].
func IsRelative(source string) bool {
	return !isRemote(source) && !hasScheme(source, "file:") && !startsAtHome(source) && !filepath.IsAbs(source)
}

// isRemote reports whether a source names no file on this computer.
func isRemote(source string) bool {
	return slices.ContainsFunc([]string{"data:", "http://", "https://", "gs://"}, func(scheme string) bool { return hasScheme(source, scheme) })
}

func startsAtHome(path string) bool {
	return path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1])
}

// startsWithVariable recognises $HOME/, ${HOME}/ and %USERPROFILE%\, which only a shell expands.
func startsWithVariable(path string) bool {
	name := strings.Trim(path[:max(0, strings.IndexAny(path, `/\`))], "${}%")
	return strings.ContainsAny(path[:1], "$%") && name != "" && name == strings.ToUpper(name)
}

// Find resolves the path of something that exists. Names made by macOS hold
// narrow spaces and decomposed accents that nobody retypes exactly, so a missing
// name matches its one sibling that differs only in those. The error matches
// [fs.ErrNotExist] when there is no such file.
func (s Scope) Find(path string) (string, error) {
	path, err := s.Resolve(path)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, Describe(err)
	}
	dir, wanted := filepath.Dir(path), foldName(filepath.Base(path))
	siblings, _ := os.ReadDir(dir) // an unreadable folder has no matches
	siblings = slices.DeleteFunc(siblings, func(e fs.DirEntry) bool { return foldName(e.Name()) != wanted })
	if len(siblings) != 1 {
		return "", fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	path = filepath.Join(dir, siblings[0].Name())
	return path, s.confine(path)
}

func (s Scope) confine(path string) error {
	if len(s.Roots) == 0 {
		return nil
	}
	target := realPath(path)
	if slices.ContainsFunc(s.Roots, func(root string) bool { return within(realPath(root), target) }) {
		return nil
	}
	return fmt.Errorf("%s is outside allowed_roots (%s)", path, strings.Join(s.Roots, ", "))
}

// PathOfURL returns the local path that a file:// URL names.
func PathOfURL(fileURL string) (string, error) {
	u, err := url.Parse(fileURL)
	if err != nil || u.Path == "" || u.Host != "" && u.Host != "localhost" {
		return "", fmt.Errorf("%s is not a local file URL such as file:///home/me/a.png", fileURL)
	}
	path := filepath.FromSlash(u.Path)
	if filepath.VolumeName(path[1:]) != "" { // file:///C:/a.png
		return path[1:], nil
	}
	return path, nil
}

// Describe drops the name of the system call from a file error.
func Describe(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", pathErr.Path, pathErr.Err)
	}
	return err
}

// realPath follows every symlink in path, also one whose target is yet to be made.
func realPath(path string) string {
	hops := 40 // a loop of links ends somewhere; opening it then fails
	var follow func(path string) string
	follow = func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		parent := filepath.Dir(path)
		if parent == path {
			return path
		}
		path = filepath.Join(follow(parent), filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil || hops == 0 {
			return path
		}
		hops--
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		return follow(target)
	}
	return follow(path)
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(name))
}

func hasScheme(source, scheme string) bool {
	return len(source) >= len(scheme) && strings.EqualFold(source[:len(scheme)], scheme)
}
