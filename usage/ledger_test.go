package usage

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A world is one ledger file and a clock that moves only when told.
type world struct {
	t      testing.TB
	path   string
	millis atomic.Int64
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, path: filepath.Join(t.TempDir(), "home", "gemdeck.db")}
	w.set("2027-01-02T12:00:00Z")
	return w
}

func (w *world) now() time.Time       { return time.UnixMilli(w.millis.Load()) }
func (w *world) pass(d time.Duration) { w.millis.Add(d.Milliseconds()) }
func (w *world) set(rfc3339 string) {
	w.millis.Store(must(time.Parse(time.RFC3339, rfc3339)).UnixMilli())
}

// process opens the ledger as one more process would.
func (w *world) process() *Ledger {
	l := must(OpenWith(w.t.Context(), w.path, Options{Now: w.now}))
	w.t.Cleanup(func() { l.Close() })
	return l
}

// sql runs a script on the file, behind the ledger's back.
func (w *world) sql(script string) {
	db := must(sql.Open("sqlite", w.path))
	defer db.Close()
	must(db.Exec(script))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func charge(estimate Money) Charge {
	return Charge{Tool: "generate_image", Model: "banana", Backend: "gemini", Client: "codex", Estimate: &estimate}
}

func daily(amount Money) Limits { return Limits{{Period: Day, Amount: amount}} }

func hold(t testing.TB, l *Ledger, c Charge) CallID {
	return must(l.Hold(t.Context(), nil, nil, []Charge{c}))[0]
}

func send(t testing.TB, l *Ledger, c Charge) CallID {
	id := hold(t, l, c)
	check(l.MarkSent(t.Context(), id))
	return id
}

// spend makes a whole call that costs its estimate.
func spend(t testing.TB, l *Ledger, c Charge) CallID {
	id := send(t, l, c)
	check(l.Settle(t.Context(), id, Settlement{Cost: c.Estimate}))
	return id
}

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s = %+v, want %+v", what, got, wanted)
	}
}

func wantError(t testing.TB, got, wanted error) {
	t.Helper()
	if !errors.Is(got, wanted) {
		t.Errorf("error = %v, want %v", got, wanted)
	}
}

const childLedger = "GEMDECK_TEST_LEDGER"

func TestEightProcessesShareANewFile(t *testing.T) {
	if path := os.Getenv(childLedger); path != "" {
		_, _ = os.Stdin.Read(make([]byte, 1)) // the starting gun
		l := must(OpenWith(t.Context(), path, Options{Now: newWorld(t).now}))
		defer l.Close()
		for range 5 {
			ids, err := l.Hold(t.Context(), daily(25*Cent), nil, []Charge{charge(Cent)})
			if _, over := errors.AsType[*OverBudgetError](err); !over {
				check(l.Settle(t.Context(), must(ids, err)[0], Settlement{}))
			}
		}
		return
	}
	path := filepath.Join(t.TempDir(), "new", "gemdeck.db")
	gun, trigger, err := os.Pipe()
	check(err)
	defer gun.Close()
	var children []*exec.Cmd
	for range 8 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		output := new(bytes.Buffer)
		child.Env, child.Stdin, child.Stdout, child.Stderr = append(os.Environ(), childLedger+"="+path), gun, output, output
		check(child.Start())
		children = append(children, child)
	}
	trigger.Close()
	for _, child := range children {
		if err := child.Wait(); err != nil {
			t.Errorf("%v: %s", err, child.Stdout)
		}
	}
	l := must(Open(t.Context(), path))
	defer l.Close()
	want(t, "spent", must(l.Stats(t.Context(), StatsQuery{})).Total.Cost, 25*Cent)
	check(l.Check(t.Context()))
}

func TestFilesArePrivateAndDurable(t *testing.T) {
	w := newWorld(t)
	w.path = filepath.Join(filepath.Dir(w.path), "a b%20#é", "gemdeck.db")
	l := w.process()
	spend(t, l, charge(Cent))
	check(l.write(t.Context(), func(tx *tx) error {
		want(t, "journal", must(one(tx, column[string], `PRAGMA journal_mode`)), "wal")
		want(t, "synchronous", must(one(tx, column[int], `PRAGMA synchronous`)), 2)
		return nil
	}))
	for _, path := range []string{filepath.Dir(w.path), w.path, w.path + "-wal", w.path + "-shm"} {
		if mode := must(os.Stat(path)).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestUnusableFilesAreRefusedUntouched(t *testing.T) {
	for name, tc := range map[string]struct {
		spoil func(*world)
		want  error
	}{
		"newer":     {func(w *world) { w.sql(`PRAGMA user_version = 99`) }, ErrNewer},
		"text":      {func(w *world) { check(os.WriteFile(w.path, bytes.Repeat([]byte("notes\n"), 999), 0o600)) }, ErrCorrupt},
		"cut short": {func(w *world) { check(os.Truncate(w.path, 9000)) }, ErrCorrupt},
		"foreign": {func(w *world) {
			check(os.Remove(w.path))
			w.sql(`CREATE TABLE recipes (name)`)
		}, ErrCorrupt},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			check(w.process().Close())
			tc.spoil(w)
			before := must(os.ReadFile(w.path))
			_, err := Open(t.Context(), w.path)
			wantError(t, err, tc.want)
			want(t, "names the file", strings.Contains(fmt.Sprint(err), w.path), true)
			want(t, "untouched", bytes.Equal(must(os.ReadFile(w.path)), before), true)
			want(t, "files", len(must(os.ReadDir(filepath.Dir(w.path)))), 1)
		})
	}
}

func TestCheckFindsDamageDeepInTheFile(t *testing.T) {
	w := newWorld(t)
	l := w.process()
	spend(t, l, charge(Cent))
	check(l.Check(t.Context()))
	check(l.Close())
	data := must(os.ReadFile(w.path))
	check(os.WriteFile(w.path, bytes.Replace(data, []byte("codex"), []byte("xedoc"), 1), 0o600))
	wantError(t, w.process().Check(t.Context()), ErrCorrupt)
}

func TestUnwritableFolderSaysWhatToDo(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(os.WriteFile(file, nil, 0o600))
	_, err := Open(t.Context(), filepath.Join(file, "gemdeck.db"))
	if !strings.Contains(fmt.Sprint(err), "GEMDECK_HOME") {
		t.Errorf("error = %v", err)
	}
}
