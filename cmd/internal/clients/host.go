package clients

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Host is the machine and the account whose clients are looked at.
type Host struct {
	OS      string   // as runtime.GOOS
	Home    string   // the user's home folder
	Project string   // the folder that the project scope means
	Environ []string // as os.Environ
	Backups string   // the folder for copies of edited files
}

// Installed reports whether the user seems to have the client.
func (h Host) Installed(c Client) bool {
	for _, path := range h.candidates(c, User) {
		if dir := filepath.Dir(path); exists(path) || dir != filepath.Clean(h.Home) && exists(dir) {
			return true
		}
	}
	return slices.ContainsFunc(c.signs, func(sign string) bool { return exists(h.expand(sign)) }) ||
		slices.ContainsFunc(c.programs, h.onPath)
}

func (h Host) onPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(h.getenv("PATH")), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, program))
		return err == nil
	})
}

// candidates returns every file that some version of the client reads in a
// scope, the usual one first.
func (h Host) candidates(c Client, scope Scope) []string {
	var paths []string
	if scope == Project {
		for _, name := range c.project {
			paths = append(paths, filepath.Join(h.Project, name))
		}
		return paths
	}
	templates, ok := c.user[h.OS]
	if !ok {
		templates = c.user[""]
	}
	for _, template := range templates {
		prefix, rest, wild := strings.Cut(template, "*")
		if !wild {
			paths = append(paths, h.expand(template))
			continue
		}
		dir, start := filepath.Split(h.expand(prefix))
		for _, match := range glob(dir, start+"*") {
			paths = append(paths, filepath.Join(match, rest))
		}
	}
	return paths
}

// projectFiles leaves out the project's candidates that are the user's own
// files, as they are when the working folder is the home folder.
func (h Host) projectFiles(c Client) []string {
	userFiles := h.candidates(c, User)
	return slices.DeleteFunc(h.candidates(c, Project), func(path string) bool { return slices.Contains(userFiles, path) })
}

// targets returns the files to register in: one in each folder that a version
// of the client has made, or else the usual file.
func (h Host) targets(c Client, scope Scope) []string {
	candidates := h.candidates(c, scope)
	var targets []string
	for _, path := range candidates {
		sibling := slices.IndexFunc(targets, func(other string) bool { return filepath.Dir(other) == filepath.Dir(path) })
		switch {
		case sibling < 0 && exists(filepath.Dir(path)):
			targets = append(targets, path)
		case sibling >= 0 && exists(path) && !c.registeredIn(targets[sibling]):
			targets[sibling] = path
		}
	}
	if len(targets) == 0 {
		return candidates[:1]
	}
	return targets
}

// expand resolves a leading ~, ${NAME:-default}, and ${apps} for the folder in
// which the system has applications keep their settings.
func (h Host) expand(template string) string {
	path := os.Expand(template, func(reference string) string {
		if reference == "apps" {
			return h.expand(cmp.Or(map[string]string{
				"darwin":  "~/Library/Application Support",
				"windows": "${APPDATA:-~/AppData/Roaming}",
			}[h.OS], "${XDG_CONFIG_HOME:-~/.config}"))
		}
		name, fallback, _ := strings.Cut(reference, ":-")
		return cmp.Or(h.getenv(name), fallback)
	})
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		return filepath.Join(h.Home, rest)
	}
	return filepath.Clean(path)
}

func (h Host) getenv(name string) string {
	for _, variable := range slices.Backward(h.Environ) {
		key, value, _ := strings.Cut(variable, "=")
		if key == name || h.OS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// glob is filepath.Glob for a folder whose own name is not a pattern.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern) // fails only on a malformed pattern
	for i, name := range matches {
		matches[i] = filepath.Join(dir, name)
	}
	return matches
}
