package usage

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// together makes the calls, in order, while the writer is busy, so that they share one commit.
func together(t *testing.T, l *Ledger, calls ...func()) {
	var wg sync.WaitGroup
	gate := make(chan struct{})
	wg.Go(func() { check(l.write(t.Context(), func(*tx) error { <-gate; return nil })) })
	for _, call := range calls {
		synctest.Wait()
		wg.Go(call)
	}
	synctest.Wait()
	close(gate)
	wg.Wait()
}

func TestOneFailureLeavesTheRestOfItsCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, failure := newWorld(t).process(), errors.New("half way")
		next := l.Changes()
		together(t, l,
			func() { hold(t, l, charge(Cent)) },
			func() {
				wantError(t, l.write(t.Context(), func(tx *tx) error {
					must(tx.addCall(Call{State: Settled, Cost: new(Dollar)}))
					select {
					case <-next:
						t.Error("the writes did not share a commit")
					default:
					}
					return failure
				}), failure)
			},
			func() { hold(t, l, charge(Cent)) },
		)
		wantStanding(t, l, 0, 2*Cent)
	})
}

func TestAWriteTooLargeForTheDiskFailsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newWorld(t).process()
		check(l.write(t.Context(), func(tx *tx) error { return tx.exec(`PRAGMA max_page_count = 40`) }))
		together(t, l,
			func() { hold(t, l, charge(Cent)) },
			func() {
				err := l.AddOutputs(t.Context(), []Output{{Path: strings.Repeat("x", 1<<20)}})
				if err == nil || !strings.Contains(err.Error(), "free some disk space") {
					t.Errorf("error = %v", err)
				}
			},
			func() { hold(t, l, charge(Cent)) },
		)
		wantStanding(t, l, 0, 2*Cent)
	})
}

func TestACancelledCallerKnowsWhetherItHolds(t *testing.T) {
	l := newWorld(t).process()
	var held atomic.Int64
	var wg sync.WaitGroup
	for i := range 200 {
		wg.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*50*time.Microsecond)
			defer cancel()
			if _, err := l.Hold(ctx, nil, nil, []Charge{charge(Cent)}); err == nil {
				held.Add(1)
			} else {
				wantError(t, err, context.DeadlineExceeded)
			}
		})
	}
	wg.Wait()
	wantStanding(t, l, 0, Money(held.Load())*Cent)
}

func TestCancellationCannotStopASettlement(t *testing.T) {
	l := newWorld(t).process()
	id := send(t, l, charge(Cent))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	check(l.Settle(ctx, id, Settlement{}))
	wantStanding(t, l, Cent, 0)
}

func TestARefusedHoldWakesNobody(t *testing.T) {
	l := newWorld(t).process()
	next := l.Changes()
	_, err := l.Hold(t.Context(), daily(Cent), nil, []Charge{charge(Dollar)})
	want(t, "refused", err != nil, true)
	want(t, "same channel", l.Changes(), next)
	hold(t, l, charge(Cent))
	<-next
	check(l.Close())
	wantError(t, l.Leave(t.Context(), "a"), ErrClosed)
}

func TestLeasesAreRenewedWhileTheProcessLives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, ctx := newWorld(t).path, t.Context()
		l, other := must(Open(ctx, path)), must(Open(ctx, path))
		defer other.Close()
		id := send(t, l, charge(Cent))
		check(l.StartJob(ctx, Job{ID: "j"}))
		time.Sleep(5 * time.Minute)
		want(t, "call", must(other.Call(ctx, id)).State, Sent)
		want(t, "job", must(other.Job(ctx, "j")).State, JobRunning)

		check(l.Close())
		watcher := must(other.Watch(ctx))
		defer watcher.Close()
		check(watcher.Wait(ctx))
		want(t, "call", must(other.Call(ctx, id)).State, Unknown)
		want(t, "job", must(other.Job(ctx, "j")).State, JobInterrupted)
	})
}

func TestWatcherWakesForCommitsOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		l, other := w.process(), w.process()
		watcher := must(l.Watch(t.Context()))
		defer watcher.Close()
		idle, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		wantError(t, watcher.Wait(idle), context.DeadlineExceeded)

		for writer, within := range map[*Ledger]time.Duration{l: 0, other: pollEvery} {
			began := time.Now() // the bubble's clock, which moves only while everything waits
			var wg sync.WaitGroup
			wg.Go(func() { check(watcher.Wait(t.Context())) })
			synctest.Wait()
			hold(t, writer, charge(Cent))
			wg.Wait()
			want(t, "wait", time.Since(began), within)
		}
	})
}
