package usage

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// openV1 opens a copy of testdata/v1.db, which the first version wrote, at the moment when its
// server was killed in mid-call. That file is never remade: a new schema needs a new migration.
func openV1(t *testing.T) (*world, *Ledger) {
	w := newWorld(t)
	w.set("2027-01-04T10:07:01Z")
	check(os.Mkdir(filepath.Dir(w.path), 0o700))
	check(os.WriteFile(w.path, must(os.ReadFile("testdata/v1.db")), 0o600))
	return w, w.process()
}

func TestFirstVersionsLedgerOpensWhole(t *testing.T) {
	w, l := openV1(t)
	ctx := t.Context()
	check(l.Check(ctx))

	var calls bytes.Buffer
	must(l.ExportJSON(ctx, &calls, View{Ascending: true}, nil))
	if want := bytes.ReplaceAll(must(os.ReadFile("testdata/v1.json")), []byte("\r"), nil); !bytes.Equal(calls.Bytes(), want) {
		t.Errorf("the calls are now:\n%s", &calls)
	}
	if out := must(l.Outputs(ctx, 0, 10)); len(out) != 2 || out[0].Path != "/project/hero.png" || out[0].Bytes != 22615 ||
		out[0].Replaced != "/home/.gemdeck/replaced/20270104-100653-4suxomxy-hero.png" || *out[0].Cost != 34_675_500 {
		t.Errorf("outputs: %+v", out)
	}
	if job := must(l.Job(ctx, "rbg74bl3skdz")); job.State != JobDone || !bytes.Contains(job.Result, []byte("simulated answer")) {
		t.Errorf("the finished job: %+v", job)
	}
	if agents := must(l.Agents(ctx)); len(agents) != 1 || agents[0].Client != "codex" || *agents[0].Limit != 5*Dollar {
		t.Errorf("agents: %+v", agents)
	}
	if upload := must(l.FindUpload(ctx, "5e2b")); upload.Name != "files/a1" || upload.MIME != "video/mp4" {
		t.Errorf("upload: %+v", upload)
	}

	w.pass(time.Minute)
	if today := must(l.Standing(ctx, nil)); today.Spent != 148_841_500 || today.Held != 0 {
		t.Errorf("once the killed server's hold has lapsed: %+v", today)
	}
	if job := must(l.Job(ctx, "svtppv5lwip7")); job.State != JobInterrupted {
		t.Errorf("the killed server's job: %+v", job)
	}
	if id := hold(t, l, charge(Cent)); id != 11 {
		t.Errorf("the next call is number %d", id)
	}
}

func TestFirstVersionsLedgerGetsTheSchemaOfANewOne(t *testing.T) {
	schema := func(l *Ledger) []string {
		return must(read(t.Context(), l, func(s snapshot) ([]string, error) {
			return all(s, column[string], `SELECT replace(sql, char(13), '') FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name`)
		}))
	}
	_, old := openV1(t)
	if got, want := schema(old), schema(newWorld(t).process()); !slices.Equal(got, want) {
		t.Errorf("a migration was edited instead of added:\n%q\n%q", got, want)
	}
}
