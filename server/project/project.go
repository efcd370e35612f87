// Package project reads a project's text files for a model. A prompt can
// make an agent ask for any file, so only those that the project would publish are read.
package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

const (
	// MaxTextBytes is more text than any model's window holds.
	MaxTextBytes = 8_000_000

	privateKey = `-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----|---- BEGIN SSH2 ENCRYPTED PRIVATE KEY|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-[A-Z0-9-]{20}`
)

// A Text is a file that may be sent, named from the project's root.
type Text struct{ Name, Content string }

// LeftOut is a file that may not.
type LeftOut struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// A Reader reads within one checkout.
type Reader struct {
	scope   files.Scope
	root    string
	ignored *ignoreRules
	key     *regexp.Regexp
}

// NewReader returns a reader for the checkout in which the scope's paths start.
func NewReader(scope files.Scope, by call.Caller) (*Reader, error) {
	root := files.CheckoutOf(scope.Base, scope.UserHome)
	if root == "" || by.Project == "" {
		return nil, call.Invalid("text files are read only inside a project, and this call comes from none; start in the project's folder, or give the text itself")
	}
	return &Reader{scope, root, newIgnoreRules(root, scope.UserHome), regexp.MustCompile(privateKey)}, nil
}

// ReadOne returns the text of a file, or why it may not be sent.
func (r *Reader) ReadOne(ctx context.Context, source string) (string, error) {
	path, err := r.scope.Find(source)
	if err != nil {
		return "", call.Invalid("%v", err)
	}
	text, reason := r.read(ctx, path)
	if reason != "" {
		return "", call.Invalid("%s is not sent, because it is %s", source, reason)
	}
	return text, nil
}

// ReadAll returns the files that paths, folders and globs name, each once. It fails if none may be sent.
func (r *Reader) ReadAll(ctx context.Context, sources []string) (texts []Text, left []LeftOut, err error) {
	seen, total := map[string]bool{}, 0
	for _, source := range sources {
		paths, err := r.expand(source)
		if err != nil {
			return nil, nil, call.Invalid("%v", err)
		}
		for _, path := range paths {
			if seen[path] {
				continue
			}
			seen[path] = true
			if content, reason := r.read(ctx, path); reason != "" {
				left = append(left, LeftOut{r.nameOf(path), reason})
			} else if texts, total = append(texts, Text{r.nameOf(path), content}), total+len(content); total > MaxTextBytes {
				return nil, nil, call.Invalid("the files come to over %d MB, which is more than any model reads; name fewer", MaxTextBytes/1_000_000)
			}
			if ctx.Err() != nil {
				return nil, nil, ctx.Err()
			}
		}
	}
	// A list that is cut short should lose the depths of node_modules, not the key beside the code.
	slices.SortStableFunc(left, func(a, b LeftOut) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	if len(texts) == 0 && len(left) > 0 {
		return nil, nil, call.Invalid("none of the files is sent: %s is %s", left[0].Path, left[0].Reason)
	}
	return texts, left, nil
}

// expand lists the files that a source names. A folder outside the project stands for itself, and is never listed.
func (r *Reader) expand(source string) ([]string, error) {
	path, err := r.scope.Find(source)
	if err == nil {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return []string{path}, nil //nolint:nilerr // reading it says what is wrong
		}
		source = filepath.Join(source, "**")
	}
	dir := r.scope.GlobRoot(source)
	switch {
	case dir == "":
		return nil, err
	case !files.Within(r.root, dir):
		return []string{dir}, nil
	}
	paths, err := r.scope.ExpandAll(source)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s matches no file", source)
	}
	return paths, err
}

// read returns a file's text, or else the reason why it is left out.
func (r *Reader) read(ctx context.Context, path string) (text, reason string) {
	// Most of a large glob is settled here, without following each file's links.
	if name, err := filepath.Rel(r.root, path); err == nil && filepath.IsLocal(name) {
		if reason = r.keptBack(filepath.ToSlash(name)); reason != "" {
			return "", reason
		}
	}
	if !files.Within(r.root, path) {
		return "", "outside the project"
	}
	for _, name := range files.BothNames(path) {
		if reason = r.keptBack(r.nameOf(name)); reason != "" {
			return "", reason
		}
	}
	src, err := r.scope.Open(ctx, path, MaxTextBytes)
	switch {
	case errors.Is(err, files.ErrEmpty):
		return "", "empty"
	case err != nil:
		return "", fmt.Sprintf("not readable (%v)", err)
	}
	defer src.Close()
	content, err := io.ReadAll(transform.NewReader(src.Data, unicode.BOMOverride(transform.Nop)))
	switch text = string(content); {
	case err != nil, strings.ContainsRune(text, 0), !utf8.ValidString(text):
		return "", "not UTF-8 text"
	case r.key.MatchString(text):
		return "", "a private key, or holds one"
	}
	return text, ""
}

// keptBack returns why a name from the root is not published, or "".
func (r *Reader) keptBack(name string) string {
	switch {
	case files.IsHidden(name):
		return "hidden"
	case r.ignored.has(name):
		return "ignored by git"
	}
	return ""
}

// nameOf returns a path from the root, with slashes, or the whole of one that lies outside.
func (r *Reader) nameOf(path string) string {
	if name, err := filepath.Rel(r.root, path); err == nil && filepath.IsLocal(name) {
		return filepath.ToSlash(name)
	}
	for _, dir := range files.BothNames(filepath.Dir(path)) {
		if name, err := filepath.Rel(r.root, filepath.Join(dir, filepath.Base(path))); err == nil && filepath.IsLocal(name) {
			return filepath.ToSlash(name)
		}
	}
	return path
}
