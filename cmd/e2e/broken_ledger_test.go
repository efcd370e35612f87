package e2e

import (
	"bytes"
	"database/sql"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/usage"
)

func (w *world) ledgerPath() string { return filepath.Join(w.home(), "gemdeck.db") }

// execSQL changes a ledger behind gemdeck's back.
func execSQL(path, statements string) error {
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(60000)")
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(statements)
	return err
}

// wantFailure runs a command that must end with the exit code, and name the cause.
func (w *world) wantFailure(code int, cause string, args ...string) {
	w.t.Helper()
	cmd := w.command(args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), cause) {
		w.t.Errorf("gemdeck %v ended with %v, want %d and %q:\n%s", args, cmd.ProcessState, code, cause, out)
	}
}

// keepsFiles returns a check that the files are still as they are now.
func (w *world) keepsFiles(paths ...string) (verify func()) {
	read := func() map[string]string {
		contents := map[string]string{}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			w.check(err)
			contents[path] = string(data)
		}
		return contents
	}
	before := read()
	return func() {
		w.t.Helper()
		if !maps.Equal(read(), before) {
			w.t.Errorf("one of %v was changed", paths)
		}
	}
}

// wantNoSpending checks that a command and a server both refuse to pay, and name the cause.
func (w *world) wantNoSpending(server *agent, cause string) {
	w.t.Helper()
	before := len(w.api.Calls())
	w.wantFailure(exit.Budget, cause, "text", "hello")
	if got := server.call("generate_image", args{"prompt": "a fox", "output_path": "new.png"}); got.Error.Code != "BUDGET_EXCEEDED" || !strings.Contains(got.Error.Message, cause) {
		w.t.Errorf("generate_image gave %s, want a refusal with %q", got.JSON, cause)
	}
	if sent := len(w.api.Calls()) - before; sent > 0 {
		w.t.Errorf("%d requests were sent that the budget could not count", sent)
	}
}

// wantBillCounted checks that the budget counts at least what the simulator has billed.
func (w *world) wantBillCounted() {
	w.t.Helper()
	today, err := w.ledger().Standing(w.t.Context(), nil)
	w.check(err)
	if bill := usage.Money(w.api.Bill()); today.Spent+today.Held < bill {
		w.t.Errorf("the bill is %v, and the budget counts %+v", bill, today)
	}
}

func TestUnusableLedgerStopsSpendingAndIsLeftAlone(t *testing.T) {
	const page = 4096
	rewrite := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(path, change(data), 0o600)
		}
	}
	for name, c := range map[string]struct {
		spoil func(path string) error
		cause string
	}{
		"not a database": {rewrite(func([]byte) []byte { return bytes.Repeat([]byte("some notes\n"), page) }), "the ledger is damaged"},
		"cut short":      {rewrite(func(db []byte) []byte { return db[:3*page] }), "the ledger is damaged"},
		"pages zeroed":   {rewrite(func(db []byte) []byte { clear(db[page:]); return db }), "the ledger is damaged"},
		"another program's": {
			func(path string) error { return execSQL(path, "PRAGMA application_id = 7") }, "some other program's database",
		},
		"newer": {func(path string) error { return execSQL(path, "PRAGMA user_version = 999") }, "upgrade gemdeck"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.run("budget", "set", "5")
			w.run("generate", "a fox", "-o", "old.png")
			w.check(c.spoil(w.ledgerPath()))
			defer w.keepsFiles(w.ledgerPath(), filepath.Join(w.project, "old.png"))()

			server := w.serve("agent")
			w.wantNoSpending(server, c.cause)
			w.wantFailure(exit.FileWrite, c.cause, "stats")
			w.wantFailure(exit.FileWrite, c.cause, "stats", "reset", "--yes")
			w.wantFailure(exit.FileWrite, c.cause, "budget")
			if got := server.call("validate_image", args{"path": "old.png"}); !got.Success {
				t.Errorf("a free tool gave %s", got.JSON)
			}

			// With no limit to keep, the owner would rather have the answer.
			w.run("budget", "off")
			if got := server.call("generate_text", args{"prompt": "hello"}); !got.Success || !strings.Contains(got.JSON, "missing from the ledger") {
				t.Errorf("without a limit, generate_text gave %s", got.JSON)
			}
			w.run("budget", "pause")
			w.wantNoSpending(server, "paused")
			server.hangUp()
			server.awaitExit()
		})
	}
}

// An upgrade migrates the ledger under the feet of the servers that agents still have open.
func TestRunningServerStopsWhenTheLedgerBecomesNewer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run("budget", "set", "5")
	server := w.serve("agent")
	if got := server.call("generate_text", args{"prompt": "hello"}); !got.Success {
		t.Fatal(got.JSON)
	}
	w.check(execSQL(w.ledgerPath(), "PRAGMA user_version = 999"))
	w.wantNoSpending(server, "upgrade gemdeck")
}

// A server that went on with a ledger that is no longer in the home would have a budget to itself.
func TestRunningServerStopsWhenTheLedgerIsMovedAside(t *testing.T) {
	if os.PathSeparator == '\\' {
		t.Skip("Windows does not move a file that is open")
	}
	t.Parallel()
	w := newWorld(t)
	w.run("budget", "set", "5")
	server := w.serve("agent")
	if got := server.call("generate_text", args{"prompt": "hello"}); !got.Success {
		t.Fatal(got.JSON)
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		w.check(os.Rename(w.ledgerPath()+suffix, filepath.Join(w.home(), "aside.db"+suffix)))
	}
	if got := server.call("generate_text", args{"prompt": "hello"}); got.Error.Code != "BUDGET_EXCEEDED" || !strings.Contains(got.Error.Message, "restart") {
		t.Errorf("generate_text gave %s", got.JSON)
	}
}
