package project

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/gemdeck/gemdeck/server/files"
)

// ignoreRules are git's, read without running git: a repository's own settings can make that run other programs.
// Letter case never counts, since the file system may not tell a name from one that a rule would match.
type ignoreRules struct {
	root string
	// inFolder has the patterns that hold in each folder read so far, the last of which wins.
	inFolder map[string][]gitignore.Pattern
}

func newIgnoreRules(root, userHome string) *ignoreRules {
	global := config.New()
	_ = config.NewDecoder(bytes.NewReader(readSmall(filepath.Join(userHome, ".gitconfig")))).Decode(global) // git would refuse it too
	excludes, _ := files.Scope{Base: root, UserHome: userHome}.Resolve(cmp.Or(global.Section("core").Option("excludesfile"), "~/.config/git/ignore"))
	patterns := slices.Concat(
		readPatterns(excludes, nil),
		readPatterns(filepath.Join(files.ProjectOf(root, userHome), ".git", "info", "exclude"), nil),
		readPatterns(filepath.Join(root, ".gitignore"), nil),
	)
	return &ignoreRules{root, map[string][]gitignore.Pattern{"": patterns}}
}

// has reports whether a file, named from the root with slashes, or any folder above it is ignored.
func (r *ignoreRules) has(name string) bool {
	steps, folded := strings.Split(name, "/"), strings.Split(strings.ToLower(name), "/")
	patterns := r.inFolder[""]
	for depth := 1; depth < len(steps); depth++ {
		if gitignore.NewMatcher(patterns).Match(folded[:depth], true) {
			return true
		}
		folder := filepath.Join(steps[:depth]...)
		if _, read := r.inFolder[folder]; !read {
			r.inFolder[folder] = slices.Concat(patterns, readPatterns(filepath.Join(r.root, folder, ".gitignore"), folded[:depth]))
		}
		patterns = r.inFolder[folder]
	}
	return gitignore.NewMatcher(patterns).Match(folded, false)
}

func readPatterns(file string, folder []string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(strings.TrimPrefix(string(readSmall(file)), "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(strings.ToLower(line), folder))
		}
	}
	return patterns
}

// readSmall returns nothing for a file that is missing.
func readSmall(path string) []byte {
	src, err := files.OpenFile(path)
	if err != nil {
		return nil
	}
	defer src.Close()
	content, _ := io.ReadAll(io.LimitReader(src.Data, MaxTextBytes))
	return content
}
