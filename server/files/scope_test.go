package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Enough of a PNG to be recognised as one.
const png = "\x89PNG\r\n\x1a\n"

func newScope(t testing.TB) Scope {
	t.Helper()
	root := realPath(t.TempDir())
	s := Scope{Base: filepath.Join(root, "project"), UserHome: root, Store: NewStore(filepath.Join(root, ".gemdeck"))}
	must(t, os.Mkdir(s.Base, 0o755))
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func wantError(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one that says %q", err, words)
	}
}

func TestResolve(t *testing.T) {
	s := Scope{Base: "/project", UserHome: "/home/me"}
	for typed, want := range map[string]string{
		"a.png":                    "/project/a.png",
		"../a.png":                 "/a.png",
		"~/pics":                   "/home/me/pics",
		"~":                        "/home/me",
		"~x/a.png":                 "/project/~x/a.png",
		"/data/~x/a.png":           "/data/~x/a.png",
		"file:///tmp/a%20b.png":    "/tmp/a b.png",
		"FILE://localhost/a/b.png": "/a/b.png",
	} {
		if got, err := s.Resolve(typed); got != want || err != nil {
			t.Errorf("Resolve(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
	_, err := s.Resolve("file://server/share/a.png")
	wantError(t, err, "not a local file URL")
}

func TestFindFoldsSpacesAndAccents(t *testing.T) {
	s := newScope(t)
	screenshot := put(t, filepath.Join(s.Base, "cafe\u0301 1.02\u202fPM.png"), png)
	if got, err := s.Find("caf\u00e9 1.02 PM.png"); got != screenshot {
		t.Errorf("found %q, %v; want %q", got, err, screenshot)
	}
	put(t, filepath.Join(s.Base, "cafe\u0301 1.02\u00a0PM.png"), png)
	if _, err := s.Find("caf\u00e9 1.02 PM.png"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("two candidates gave %v, want no match", err)
	}
}

func TestRootsConfineThroughLinks(t *testing.T) {
	s := newScope(t)
	s.Roots = []string{s.Base}
	must(t, os.Symlink(s.UserHome, filepath.Join(s.Base, "up")))
	must(t, os.Symlink("../yet-to-be.png", filepath.Join(s.Base, "dangling.png")))
	must(t, os.Symlink("missing/../loop/x", filepath.Join(s.Base, "loop")))
	for _, path := range []string{"../a.png", "../project2/a.png", "up/new/a.png", "dangling.png", "~/a.png"} {
		_, err := s.Resolve(path)
		wantError(t, err, "outside allowed_roots")
	}
	for _, path := range []string{"new/deep/a.png", "up/project/a.png", "loop"} {
		if _, err := s.Resolve(path); err != nil {
			t.Errorf("Resolve(%q): %v", path, err)
		}
	}
}
