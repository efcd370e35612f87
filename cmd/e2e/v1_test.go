package e2e

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/gemdeck/gemdeck/usage"

	"os"
	"path/filepath"
	"strings"
	"testing"
)

// restoreHome gives the world the ledger and the settings that a released version wrote.
// Every later version must open them, so those files are never remade.
func (w *world) restoreHome(version string) {
	w.restoreLedger(version)
	w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL=", "GOOGLE_VERTEX_BASE_URL=", "OPENROUTER_BASE_URL=") // the file's are on loopback
	w.restore("testdata/"+version+".toml", "config.toml")
}

func (w *world) restoreLedger(version string) {
	w.restore("../../usage/testdata/"+version+".db", "gemdeck.db")
}

func (w *world) restore(fixture, name string) {
	data, err := os.ReadFile(fixture)
	w.check(err)
	path := filepath.Join(w.home(), name)
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.check(os.WriteFile(path, data, 0o600))
}

// writeAsV1 changes the ledger without upgrading it.
func (w *world) writeAsV1(script string, values ...any) {
	db, err := sql.Open("sqlite", filepath.Join(w.home(), "gemdeck.db"))
	w.check(err)
	defer db.Close()
	_, err = db.Exec(script, values...)
	w.check(err)
}

// wantRows runs each command, and looks for its rows in what it prints, however they are spaced.
func (w *world) wantRows(rowsByCommand map[string][]string) {
	w.t.Helper()
	for command, rows := range rowsByCommand {
		out := w.run(strings.Fields(command)...)
		for _, row := range rows {
			if !strings.Contains(" "+strings.Join(strings.Fields(out), " ")+" ", " "+row+" ") {
				w.t.Errorf("gemdeck %s lacks %q:\n%s", command, row, out)
			}
		}
	}
}

func TestFirstVersionsHomeOpens(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.restoreHome("v1")
	defer w.keepsFiles(filepath.Join(w.home(), "config.toml"))()

	inHome := func(name string) string { return filepath.Join(w.userHome, name) }
	w.wantRows(map[string][]string{
		"config list": {
			"daily_budget_usd 5", "paused true", "timezone Europe/Berlin", "backend vertex",
			"models.text my-model", "models.analyze gemini-3.5-flash", "models.image gemini-nano-banana-2.1",
			"models.speech gemini-3.8-flash-lite-tts", "models.video gemini-omni-1.2-flash",
			"output_dir " + inHome("pictures"), "allowed_roots " + inHome("art") + string(filepath.ListSeparator) + inHome("work"),
			"allow_private_urls true", "no_usage_log true", "max_long_edge 1024", "retries 1", "wait_seconds 20", "port 4444",
			"vertex.project my-project", "vertex.location europe-west4", "vertex.credentials_file " + inHome("key.json"),
			"gemini.base_url http://127.0.0.1:1/gemini", "vertex.base_url http://127.0.0.1:1/vertex",
			"openrouter.base_url http://127.0.0.1:1/openrouter",
		},
		"models":               {"my-model"},
		"budget":               {"Limit $5.00 a day", "Paused"},
		"stats --by-day --csv": {"day,2027-01-04,9,0.1488415,15,2687,4,2,0.0691193,1"},
	})
}

func TestFirstVersionsKeyAndKeptFilesAreFound(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "GEMINI_API_KEY=")
	w.restoreLedger("v1")
	w.restore("testdata/v1-credentials.key", "credentials.key") // it opens only the simulator's key
	w.restore("testdata/v1-gemini.age", "credentials/gemini")
	kept := []string{"replaced/20270104-100653-4suxomxy-hero.png", "rescued/20270104-100655-wemo5y5a-logo.png"}
	for _, name := range kept {
		w.restore("testdata/smoke/blue.png", name)
		w.check(os.Chtimes(filepath.Join(w.home(), name), time.Time{}, time.Now().AddDate(-1, 0, 0)))
	}

	w.run("generate", "a fox", "--out", "fox.png")
	listed := w.run("prune", "--rescued", "--dry-run", "--json")
	for _, name := range kept {
		if !strings.Contains(listed, filepath.Base(name)) {
			t.Errorf("%s is not among %s", name, listed)
		}
	}
}

func TestAVideoThatTheFirstVersionLeftRunningIsCollected(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.orphanVideo() // only so that the service has one
	w.check(os.RemoveAll(w.home()))
	w.restoreLedger("v1")
	resume, err := json.Marshal(args{
		"Operation": w.api.Videos()[0].Name, "Model": "gemini-omni-1.2-flash", "Backend": "gemini", "Account": "0123456789abcdef",
		"Started": time.Now(), "Call": 11, "Estimate": 0.57, "Path": filepath.Join(w.project, "waves.mp4"), "Overwrite": true,
	})
	w.check(err)
	w.writeAsV1(`
		INSERT INTO kinds VALUES (99, 'generate_video', 'gemini-omni-1.2-flash', 'gemini', 'cursor', 'held', '', 0);
		INSERT INTO calls (id, kind, group_id, held_at, sent_at, estimate, cost) VALUES (11, 99, 'waves', ?1, ?1, 570000000, 570000000);
		INSERT INTO holds VALUES (11, 1, 0);
		INSERT INTO jobs VALUES ('waves', 'generate_video', 'cursor', 'running', '', ?1, NULL, 0, 0, ?2, NULL)`, time.Now().UnixMilli(), resume)

	w.run("jobs", "wait", "waves")
	saved, err := os.ReadFile(filepath.Join(w.project, "waves.mp4"))
	w.check(err)
	gauges, err := w.ledger().Gauges(t.Context(), usage.Limits{{Period: usage.Day, Scope: usage.AgentScope("cursor")}}, nil)
	if w.check(err); !bytes.Equal(saved, w.api.Videos()[0].Content) || len(w.api.Calls()) != 1 || int64(gauges[0].Spent) != w.api.Bill() {
		t.Errorf("%d bytes were saved after %d requests, and %v counts for a bill of %d", len(saved), len(w.api.Calls()), gauges[0].Spent, w.api.Bill())
	}
}

func TestEightServersUpgradeALargeLedgerAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.restoreLedger("v1")
	w.writeAsV1(`
		INSERT INTO kinds VALUES (99, 'generate_text', 'flash', 'gemini', 'looper', 'settled', '', 0);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
		INSERT INTO calls (kind, group_id, held_at, cost) SELECT 99, '', ?1, 1000 FROM n`, time.Now().UnixMilli())
	// While the lock is held, all eight find the old schema. Each still answers its client's handshake.
	db, err := sql.Open("sqlite", filepath.Join(w.home(), "gemdeck.db")+"?_txlock=immediate")
	w.check(err)
	defer db.Close()
	lock, err := db.Begin()
	w.check(err)
	var calls []pendingCall
	for range 8 {
		calls = append(calls, w.serve("looper").start("generate_text", args{"prompt": "hello"}))
	}
	w.check(lock.Rollback())

	for _, call := range calls {
		if got := call.result(); !got.Success || strings.Contains(got.JSON, "ledger") {
			t.Error(got.JSON)
		}
		call.hangUp()
		if call.awaitExit(); !strings.Contains(call.stderr.String(), "Upgrading the ledger's 50,010 calls") {
			t.Errorf("the client's log has: %s", &call.stderr)
		}
	}
	gauges, err := w.ledger().Gauges(t.Context(), usage.Limits{{Period: usage.Month, Scope: usage.AgentScope("looper")}}, nil)
	if w.check(err); int64(gauges[0].Spent) != 50_000*1000+w.api.Bill() {
		t.Errorf("%d counts towards a limit, after a bill of %d", gauges[0].Spent, w.api.Bill())
	}
}
