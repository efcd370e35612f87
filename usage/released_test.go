package usage

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// openReleased opens a copy of the ledger that a released version wrote, at the moment when it was
// left. Those files are never remade: a new schema needs a new migration.
func openReleased(t *testing.T, version, moment string) (*world, *Ledger) {
	w := newWorld(t)
	w.set(moment)
	check(os.Mkdir(filepath.Dir(w.path), 0o700))
	check(os.WriteFile(w.path, must(os.ReadFile("testdata/"+version+".db")), 0o600))
	return w, w.process()
}

// wantReleasedCalls compares the calls with that version's own export of them.
func wantReleasedCalls(t *testing.T, l *Ledger, version string) {
	t.Helper()
	check(l.Check(t.Context()))
	var calls bytes.Buffer
	must(l.ExportJSON(t.Context(), &calls, View{Ascending: true}, nil))
	if want := bytes.ReplaceAll(must(os.ReadFile("testdata/"+version+".json")), []byte("\r"), nil); !bytes.Equal(calls.Bytes(), want) {
		t.Errorf("the calls are now:\n%s", &calls)
	}
}

func TestAReleasedLedgerGetsTheSchemaOfANewOne(t *testing.T) {
	schema := func(l *Ledger) []string {
		return must(read(t.Context(), l, func(s snapshot) ([]string, error) {
			return all(s, column[string], `SELECT replace(sql, char(13), '') FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name`)
		}))
	}
	want := schema(newWorld(t).process())
	for _, version := range []string{"v1", "v2"} {
		if _, old := openReleased(t, version, "2027-01-05T00:00:00Z"); !slices.Equal(schema(old), want) {
			t.Errorf("a migration of %s was edited instead of added:\n%q\n%q", version, schema(old), want)
		}
	}
}
