package lists

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/output"
)

func TestNoNameLeavesItsFolder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOfN(rapid.RuneFrom([]rune(`ab./\~: `)), 1, 8, -1).Draw(t, "name")
		if path, err := fileName(name, ".png"); err == nil && (!filepath.IsLocal(path) || filepath.Ext(path) != ".png" || path[0] == '.') {
			t.Fatalf("%q became %q", name, path)
		}
	})
}

func TestNoCellStartsAFormula(t *testing.T) {
	formula := regexp.MustCompile(`(^\s*|[;\n\t]"*)[=+@-]`)
	rapid.Check(t, func(t *rapid.T) {
		if cell := textCell(rapid.StringOf(rapid.RuneFrom([]rune("a =+-@;\"\n\r\t\x00"))).Draw(t, "text")); formula.MatchString(cell) {
			t.Fatalf("got %q", cell)
		}
	})
}

func TestAKillWhileSavingLeavesARowDoneExactlyIfItsFileIsInPlace(t *testing.T) {
	dir := t.TempDir()
	path, j := filepath.Join(dir, "a.png"), &journal{path: filepath.Join(dir, "journal")}
	defer j.close()
	wantDone := func(key digest, want bool) {
		t.Helper()
		err := j.read()
		if e, _ := j.find(1); err != nil || (e.Key == key && pictureIsThere(path, e)) != want {
			t.Errorf("%+v, %v; want done to be %v", e, err, want)
		}
	}
	for key, content := range []string{"first", "second"} {
		(&Receipt{Journal: j.path, Entry: entry{Slot: 1, Key: digest(key)}}).Around(&call.Call{}, path, func() output.Item {
			wantDone(digest(key), false)
			err := os.WriteFile(path, []byte(content), 0o600)
			wantDone(digest(key), true)
			return output.Item{Files: []output.File{{Path: path}}, Err: err}
		})
		wantDone(digest(key), true)
	}
}
