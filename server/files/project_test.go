package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestProjectOf(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		".git/HEAD": "", "notes/drafts/a": "", "shop/src/a": "",
		"shop/.git/worktrees/fix/commondir": "../..\n",
		"fix/.git":                          "gitdir: " + filepath.Join(home, "shop/.git/worktrees/fix") + "\r\n",
		"fix/src/a":                         "",
		"shop/.git/modules/lib/HEAD":        "",
		"shop/lib/.git":                     "gitdir: ../.git/modules/lib\n",
	} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	projects := map[string]string{
		"shop": "shop", "shop/src/": "shop", "fix/src": "shop", "shop/lib": "shop/lib",
		"notes/drafts": "notes/drafts", "shop/gone": "shop/gone", "": "",
	}
	if os.Symlink(filepath.Join(home, "shop/src"), filepath.Join(home, "link")) == nil {
		projects["link"] = "shop"
	}
	for dir, want := range projects {
		got := ProjectOf(home+"/"+dir, home)
		if filepath.ToSlash(strings.TrimPrefix(got, home+string(filepath.Separator))) != want {
			t.Errorf("%q is in the project %q, want %q", dir, got, want)
		}
	}
	if got := ProjectOf(filepath.VolumeName(home)+string(filepath.Separator), home); got != "" {
		t.Errorf("the root is in the project %q", got)
	}
}
