package usage

import (
	"context"
	"os"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// maxBatch bounds how long one commit keeps other processes waiting.
const maxBatch = 128

// A write is one caller's share of a commit. Its change may run twice, if the first commit fails.
type write struct {
	ctx      context.Context
	change   func(*tx) error
	deadline time.Time // for getting the lock
	err      error
	done     chan struct{}
}

// write applies change atomically and returns once it is on disk. After the writer has taken it,
// the caller waits for the outcome whatever happens to ctx, and so always learns the truth.
func (l *Ledger) write(ctx context.Context, change func(*tx) error) error {
	return l.writeWithin(ctx, busyTimeout, change)
}

func newWrite(ctx context.Context, patience time.Duration, change func(*tx) error) *write {
	return &write{ctx: ctx, change: change, deadline: time.Now().Add(patience), done: make(chan struct{})}
}

// writeWithin is write that fails with [ErrLocked] if others keep the file for longer than patience.
func (l *Ledger) writeWithin(ctx context.Context, patience time.Duration, change func(*tx) error) error {
	began, w := time.Now(), newWrite(ctx, patience, change)
	for wait := patience; ; wait = busySlice {
		select {
		case l.writes <- w:
			<-w.done
			return l.explainWait(w.err, began)
		case <-time.After(wait):
			if l.lockedOut.Load() { // and not merely behind this process's own slow disk
				return l.explainWait(ErrLocked, began)
			}
		case <-ctx.Done():
			return ctx.Err()
		case <-l.closing:
			return ErrClosed
		}
	}
}

// record is write for something that has already happened, and that no cancellation can undo.
func (l *Ledger) record(ctx context.Context, change func(*tx) error) error {
	return l.write(context.WithoutCancel(ctx), change)
}

// serveWrites owns the writing connection until Close.
func (l *Ledger) serveWrites(t *tx) {
	defer close(l.closed)
	defer t.close()
	renewal := time.NewTicker(renewEvery)
	defer renewal.Stop()
	for {
		select {
		case w := <-l.writes:
			l.commit(t, w)
		case f := <-l.idle:
			f()
		case <-renewal.C:
			if l.leases.any() {
				// A failure is tried again at the next tick, well within the lease.
				l.commit(t, newWrite(context.Background(), renewEvery/2, l.renew))
			}
		case <-l.closing:
			return
		}
	}
}

// commit writes first, and every write that queues up meanwhile, with one sync.
func (l *Ledger) commit(t *tx, first *write) {
	batch, err := l.transact(t, first, l.writes)
	for _, w := range batch {
		if err != nil && len(batch) > 1 {
			// One write, too large for the disk perhaps, must not take the others with it.
			if _, err := l.transact(t, w, nil); err != nil {
				w.err = err
			}
		} else if err != nil {
			w.err = err
		}
		close(w.done)
	}
}

// transact runs one transaction. Each write's own failure is in its err; the error returned means
// that nothing was committed.
func (l *Ledger) transact(t *tx, first *write, more <-chan *write) (batch []*write, err error) {
	batch = []*write{first}
	if err := l.begin(t, first); err != nil {
		return batch, err
	}
	defer func() {
		if err != nil {
			_ = t.exec(`ROLLBACK`) // SQLite may have done so already
		}
	}()
	if err := l.stillOurs(t); err != nil {
		return batch, err
	}
	t.now = l.now()
	applied, err := l.applyPending(t) // first, or what they end would be taken for lapsed
	if err != nil {
		return batch, err
	}
	changed, err := l.expire(t)
	if err != nil {
		return batch, err
	}
	for i := 0; i < len(batch); i++ {
		if err := batch[i].apply(t); err != nil {
			return batch, err
		}
		changed = changed || batch[i].err == nil
		if len(batch) < maxBatch {
			select {
			case w := <-more:
				batch = append(batch, w)
			default:
			}
		}
	}
	if err := t.exec(`COMMIT`); err != nil {
		return batch, err
	}
	for _, path := range applied {
		_ = os.Remove(path) // or it is applied again, to no effect
	}
	if changed || len(applied) > 0 {
		l.announce()
	}
	return batch, nil
}

// begin takes the lock that all processes share, for as long as w will wait.
func (l *Ledger) begin(t *tx, w *write) error {
	for {
		err := t.exec(`BEGIN IMMEDIATE`)
		busy := resultCode(err) == sqlite3.SQLITE_BUSY
		if l.lockedOut.Store(busy); !busy {
			return err
		}
		select {
		case <-w.ctx.Done():
			return w.ctx.Err()
		case <-l.closing:
			return ErrClosed
		case f := <-l.idle:
			f()
		case <-time.After(time.Millisecond):
		}
		if time.Now().After(w.deadline) {
			return ErrLocked
		}
	}
}

// WhileUnlocked runs f at a moment when this process does not hold the file's lock, and takes none
// until f returns. A process that suspends itself in f delays no other.
func (l *Ledger) WhileUnlocked(f func()) {
	done := make(chan struct{})
	select {
	case l.idle <- func() { defer close(done); f() }:
		<-done
	case <-l.closed:
		f()
	}
}

// apply makes w's change, whole or not at all. It fails only if the transaction is lost.
func (w *write) apply(t *tx) error {
	if w.err = w.ctx.Err(); w.err != nil {
		return nil //nolint:nilerr // the failure is w's alone
	}
	if err := t.exec(`SAVEPOINT one`); err != nil {
		return err
	}
	if w.err = w.change(t); w.err != nil && t.exec(`ROLLBACK TO one`) != nil {
		return w.err
	}
	return t.exec(`RELEASE one`)
}

// Changes returns a channel that is closed at this process's next commit. Call it again for the
// commit after that. To hear of other processes' commits too, use [Ledger.Watch].
func (l *Ledger) Changes() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.changed
}

func (l *Ledger) announce() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.changed)
	l.changed = make(chan struct{})
}
