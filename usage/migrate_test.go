package usage

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// growV1 makes a first-version ledger with n more calls of a cent, one a second up to its last.
func growV1(t testing.TB, n int) *world {
	w := newWorld(t)
	w.set("2027-01-04T10:07:01Z")
	check(os.MkdirAll(filepath.Dir(w.path), 0o700))
	check(os.WriteFile(w.path, must(os.ReadFile("testdata/v1.db")), 0o600))
	w.sql(fmt.Sprintf(`PRAGMA cache_size = -100000;
		INSERT INTO kinds VALUES (99, 'generate_text', 'flash', 'gemini', 'Looper', 'settled', '', 0);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %[1]d)
		INSERT INTO calls (kind, group_id, held_at, cost) SELECT 99, '', %[2]d - (%[1]d - i) * 1000, %[3]d FROM n`, n, w.now().UnixMilli(), Cent))
	return w
}

func wantLooperSpent(t *testing.T, l *Ledger, spent Money) {
	t.Helper()
	g := must(l.Gauges(t.Context(), Limits{{Period: Month, Scope: AgentScope("looper")}}, nil))[0]
	want(t, "towards its limit", g.Spent, spent)
	want(t, "in stats", must(l.Stats(t.Context(), StatsQuery{Agent: "looper"})).Total.Cost, spent)
}

func TestEightProcessesMayUpgradeAtOnce(t *testing.T) {
	w := growV1(t, 1000)
	var processes sync.WaitGroup
	var told atomic.Int32
	for range 8 {
		processes.Go(func() {
			l := must(OpenWith(t.Context(), w.path, Options{Now: w.now, Progress: func(string) { told.Add(1) }}))
			defer l.Close()
			spend(t, l, chargeBy("/a", "looper", Cent))
		})
	}
	processes.Wait()
	wantLooperSpent(t, w.process(), 1008*Cent)
	want(t, "lines of progress for a small ledger", told.Load(), 0)
}

func TestAKillDuringAnUpgradeLosesNothing(t *testing.T) {
	if path := os.Getenv(childLedger); path != "" {
		must(OpenWith(t.Context(), path, Options{Progress: func(line string) { fmt.Println(line) }}))
		_, _ = os.Stdin.Read(make([]byte, 1)) // until it is killed
		return
	}
	w := growV1(t, largeLedger)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childLedger+"="+w.path)
	defer must(child.StdinPipe()).Close()
	lines := bufio.NewReader(must(child.StdoutPipe()))
	check(child.Start())
	if line := must(lines.ReadString('\n')); !strings.HasPrefix(line, "Upgrading the ledger's 50,010 calls") {
		t.Errorf("its progress is %q", line)
	}
	w.awaitLock()
	check(child.Process.Kill())
	_ = child.Wait() // it was killed

	l := w.process()
	check(l.Check(t.Context()))
	wantLooperSpent(t, l, largeLedger*Cent)
}

func BenchmarkUpgradeMillionCalls(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		w := growV1(b, 1_000_000)
		b.StartTimer()
		check(must(OpenWith(b.Context(), w.path, Options{Now: w.now, Progress: func(line string) { b.Log(line) }})).Close())
	}
}
