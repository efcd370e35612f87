package project

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/gemdeck/gemdeck/server/files"
)

// ignoreRules are git's, read without running git: a repository's own settings can make that run other programs.
type ignoreRules struct {
	root string
	// inFolder has the rules that hold in each folder read so far, the last of which wins.
	inFolder map[string][]rule
}

// A rule is a line of an ignore file. (go-git's matcher lets through files that git ignores.)
type rule struct {
	// glob is matched against a name from the root.
	glob                  string
	isException, isFolder bool
}

func newIgnoreRules(root, userHome string) *ignoreRules {
	gitDir, excludes := filepath.Join(files.ProjectOf(root, userHome), ".git"), "~/.config/git/ignore"
	for _, file := range []string{filepath.Join(userHome, ".config", "git", "config"), filepath.Join(userHome, ".gitconfig"), filepath.Join(gitDir, "config")} {
		settings := config.New()
		_ = config.NewDecoder(bytes.NewReader(readSmall(file))).Decode(settings) // git would refuse it too
		excludes = cmp.Or(settings.Section("core").Option("excludesfile"), excludes)
	}
	excludes, _ = files.Scope{Base: root, UserHome: userHome}.Resolve(excludes)
	rules := slices.Concat(readRules(excludes, "."), readRules(filepath.Join(gitDir, "info", "exclude"), "."), readRules(filepath.Join(root, ".gitignore"), "."))
	return &ignoreRules{root, map[string][]rule{".": rules}}
}

// has reports whether a file, named from the root with slashes, or any folder above it is ignored.
func (r *ignoreRules) has(name string) bool { return ignores(r.rulesIn(path.Dir(name)), name, false) }

func (r *ignoreRules) rulesIn(folder string) []rule {
	rules, read := r.inFolder[folder]
	if read || folder == path.Dir(folder) {
		return rules
	}
	if rules = r.rulesIn(path.Dir(folder)); ignores(rules, folder, true) {
		rules = []rule{{glob: "**"}}
	} else {
		rules = append(slices.Clip(rules), readRules(filepath.Join(r.root, folder, ".gitignore"), folder)...)
	}
	r.inFolder[folder] = rules
	return rules
}

// ignores lets letter case count only in an exception, since the file system may not tell a name from one that a rule would match.
func ignores(rules []rule, name string, isFolder bool) bool {
	for _, r := range slices.Backward(rules) {
		switch {
		case r.isFolder && !isFolder:
		case doublestar.MatchUnvalidated(r.glob, name):
			return !r.isException
		case !r.isException && doublestar.MatchUnvalidated(strings.ToLower(r.glob), strings.ToLower(name)):
			return true
		}
	}
	return false
}

func readRules(file, folder string) (rules []rule) {
	lines := strings.TrimPrefix(string(readSmall(file)), "\ufeff")
	if lines == "" {
		return nil
	}
	folder = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`).Replace(folder)
	asGlob := strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`, "[]", `[\]`,
		"[:alnum:]", "0-9A-Za-z", "[:alpha:]", "A-Za-z", "[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:xdigit:]", "0-9A-Fa-f", "[:space:]", " \t")
	for line := range strings.Lines(lines) {
		if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(line, `\`) { // the space that it escaped
			line += " "
		}
		var r rule
		line, r.isException = strings.CutPrefix(line, "!")
		line, r.isFolder = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") { // which to git is not the folder itself
			line += "/*"
		}
		r.glob = strings.TrimPrefix(folder+"/", "./") + asGlob.Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, r)
	}
	return rules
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
