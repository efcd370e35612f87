package usage

import (
	"context"
	"database/sql"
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
