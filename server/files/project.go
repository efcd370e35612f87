package files

import (
	"os"
	"path/filepath"
	"strings"
)

// ProjectOf returns the project that a folder belongs to: its git repository, the main one if
// that is a worktree, or else the folder itself. The root and the user's home are no project,
// and give "". A folder that is gone stands for itself.
func ProjectOf(dir, userHome string) string {
	checkout := CheckoutOf(dir, userHome)
	if checkout == "" {
		return ""
	}
	if main := mainRepository(checkout); canBeProject(main, userHome) {
		return main
	}
	return checkout
}

// CheckoutOf is [ProjectOf], except that a worktree stands for itself.
func CheckoutOf(dir, userHome string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	dir, err := followLinks(dir)
	if !canBeProject(dir, userHome) {
		return ""
	}
	// The search stops below the home, which may be a repository of dotfiles.
	for at := dir; err == nil && canBeProject(at, userHome); at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return dir
}

func canBeProject(dir, userHome string) bool {
	userHome, _ = followLinks(userHome)
	return dir != userHome && dir != filepath.Dir(dir)
}

// followLinks returns a path without its links or, beside an error, only cleaned.
func followLinks(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return filepath.Clean(path), err
	}
	return resolved, nil
}

// mainRepository returns the repository that a worktree was added to, and any other checkout as it is.
func mainRepository(checkout string) string {
	gitDir := readGitPointer(checkout, ".git", "gitdir:")
	if gitDir == "" {
		return checkout
	}
	common := readGitPointer(gitDir, "commondir", "")
	if common == "" { // a submodule
		return checkout
	}
	if strings.HasPrefix(filepath.Base(common), ".") { // .git, or the .bare beside a set of worktrees
		return filepath.Dir(common)
	}
	return common
}

// readGitPointer returns the path that one of git's one-line files gives, or "".
func readGitPointer(dir, name, prefix string) string {
	file := filepath.Join(dir, name)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return ""
	}
	line, _ := os.ReadFile(file)
	path, ok := strings.CutPrefix(string(line), prefix)
	if path = strings.TrimSpace(path); !ok || path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, _ = followLinks(path)
	return path
}
