package usage

import (
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

func TestABatchStaysHeldWithNoProcessAlive(t *testing.T) {
	t.Parallel()
	var elapsed atomic.Int64
	path, ctx := filepath.Join(t.TempDir(), "ledger.db"), t.Context()
	need := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	reopen := func() *Ledger {
		start := time.Date(2027, 1, 4, 1, 0, 0, 0, time.UTC)
		l, err := OpenWith(ctx, path, Options{Now: func() time.Time { return start.Add(time.Duration(elapsed.Load())) }})
		need(err)
		t.Cleanup(func() { _ = l.Close() })
		return l
	}
	l, limits := reopen(), Limits{{Period: Day, Scope: AgentScope("codex"), Amount: 4 * Dollar}}
	charge := Charge{Client: "codex", Estimate: new(Dollar)}
	ids, err := l.Hold(ctx, limits, nil, []Charge{charge, charge, charge})
	need(err)
	batch := Batch{ids[0], ids[2]}
	need(errors.Join(l.Queue(ctx, batch), l.Close()))

	elapsed.Store(int64(10 * time.Hour))
	l = reopen()
	wantStanding := func(spent, held Money) {
		t.Helper()
		gauges, err := l.Gauges(ctx, limits, nil)
		if need(err); gauges[0].Spent != spent || gauges[0].Held != held {
			t.Errorf("%v is spent and %v held, want %v and %v", gauges[0].Spent, gauges[0].Held, spent, held)
		}
	}
	wantStanding(0, 3*Dollar)
	_, err = l.Hold(ctx, limits, nil, []Charge{charge, charge})
	if over, ok := errors.AsType[*OverBudgetError](err); !ok || over.Blocked {
		t.Errorf("a call that only the batch keeps out must be refused, not made to wait a day: %v", err)
	}
	need(l.Settle(ctx, ids[1], Settlement{Cost: new(Dollar / 2), Saved: Dollar / 2}))
	wantStanding(Dollar/2, 2*Dollar)
	need(l.EndBatch(ctx, batch, false, Failure{ErrorCode: "API_ERROR"}))
	wantStanding(Dollar/2, 0)
	for query, want := range map[StatsQuery]Money{{}: Dollar / 2, {Agent: "other"}: 0, {Project: "/none"}: 0} {
		if stats, err := l.Stats(ctx, query); stats.Saved != want {
			t.Errorf("%+v: saved %v (%v)", query, stats.Saved, err)
		}
	}
}
