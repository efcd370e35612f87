package usage

import (
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// lock holds the file's lock as a process stopped in a transaction would.
func (w *world) lock() (unlock func()) {
	db := must(sql.Open("sqlite", w.path))
	conn := must(db.Conn(w.t.Context()))
	must(conn.ExecContext(w.t.Context(), `BEGIN IMMEDIATE`))
	return func() {
		conn.Close()
		db.Close()
	}
}

// awaitLock returns once another process is upgrading the file, or has done so.
func (w *world) awaitLock() {
	db := must(sql.Open("sqlite", w.path))
	defer db.Close()
	for version := 1; version == 1; time.Sleep(time.Millisecond) {
		if _, err := db.Exec(`BEGIN IMMEDIATE; ROLLBACK`); err != nil {
			return
		}
		check(db.QueryRow(`PRAGMA user_version`).Scan(&version))
	}
}

func TestEveryWaitForAStuckProcessEndsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		l, dead := w.process(), w.process()
		// In the bubble only the waits between tries take time, so SQLite's own are switched off.
		check(l.write(t.Context(), func(tx *tx) error { return tx.exec(`PRAGMA busy_timeout = 0`) }))
		hold(t, dead, charge(Dollar))
		check(dead.Close())
		w.pass(time.Minute)
		defer w.lock()()

		began := time.Now()
		var callers sync.WaitGroup
		for range 5 {
			callers.Go(func() {
				_, err := l.Hold(t.Context(), nil, nil, []Charge{charge(Cent)})
				wantError(t, err, ErrLocked)
				want(t, "the message has the wait", strings.Contains(err.Error(), "for 10s"), true)
			})
		}
		synctest.Wait()
		want(t, "held, as a reader sees it meanwhile", must(l.Standing(t.Context(), nil)).Held, Dollar)
		want(t, "the reader's wait", time.Since(began), catchUpPatience)
		callers.Wait()
		want(t, "the writers' wait", time.Since(began).Round(time.Second), busyTimeout)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := l.Hold(ctx, nil, nil, []Charge{charge(Cent)})
		wantError(t, err, context.DeadlineExceeded)
	})
}

func TestAProcessSuspendsOnlyWithoutTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		l, other := w.process(), w.process()
		suspended := false
		together(t, l, func() {
			l.WhileUnlocked(func() {
				hold(t, other, charge(Cent))
				suspended = true
			})
		})
		want(t, "suspended", suspended, true)
	})
}

func TestWhatHasHappenedNeitherWaitsForAStuckProcessNorIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, ctx := newWorld(t), t.Context()
		l := w.process()
		check(l.write(ctx, func(tx *tx) error { return tx.exec(`PRAGMA busy_timeout = 0`) }))
		answered, unsent := send(t, l, charge(Dollar)), hold(t, l, charge(Dollar))
		for _, id := range []string{"quick", "wanted"} {
			check(l.StartJob(ctx, Job{ID: id, Transient: true}))
		}
		check(l.KeepJob(ctx, "wanted"))
		unlock := w.lock()

		began := time.Now()
		w.pass(time.Second)
		check(l.Settle(ctx, answered, Settlement{Cost: new(Money(33_613_501)), Tokens: Tokens{Input: 9}}))
		check(l.AddOutputs(ctx, []Output{{Call: answered, Group: "g", Path: "/a.png"}}))
		check(l.SaveEntries(ctx, Entry{Group: "g", KeepDays: 9, Prompt: "a fox"}))
		check(l.Release(ctx, unsent, Failure{ErrorCode: "CANCELLED"}))
		check(l.Refuse(ctx, charge(Cent), Failure{ErrorCode: "BUDGET_EXCEEDED", Reason: ReasonPaused}))
		check(l.FinishJob(ctx, Job{ID: "unlisted", State: JobDone, Request: "r", Result: json.RawMessage(`"paid for"`)}, Departed))
		check(l.DropJob(ctx, "quick"))
		wantError(t, l.DropJob(ctx, "wanted"), ErrTaken)
		want(t, "all of it took under two seconds", time.Since(began) < 2*time.Second, true)
		check(l.Close())
		unlock()
		w.pass(time.Hour)

		next, files := w.process(), map[string][]byte{}
		for _, path := range next.pending() {
			files[path] = must(os.ReadFile(path))
		}
		for range 2 { // the second time, as if the first had died before it removed the files
			today := must(next.Standing(ctx, nil))
			want(t, "spent and held", [2]Money{today.Spent, today.Held}, [2]Money{33_613_501, 0})
			calls := must(next.Recent(ctx, 9))
			want(t, "calls", len(calls), 3)
			want(t, "the refusal", calls[0].Client+" "+string(calls[0].Reason), "codex paused")
			want(t, "the answered call's duration", calls[2].Duration, time.Second)
			if outputs := must(next.Outputs(ctx, 0, 9)); len(outputs) != 1 || outputs[0].Prompt != "a fox" {
				t.Errorf("outputs: %+v", outputs)
			}
			job := must(next.Job(ctx, "unlisted"))
			want(t, "the result", string(job.Result)+string(job.Resume)+job.Recipient, `"paid for"`)
			_, err := next.Job(ctx, "quick")
			wantError(t, err, ErrNotFound)
			want(t, "files left", len(next.pending()), 0)
			for path, data := range files {
				check(os.WriteFile(path, data, 0o600))
			}
		}
	})
}
