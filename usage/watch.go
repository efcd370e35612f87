package usage

import (
	"context"
	"database/sql"
	"time"
)

const (
	pollEvery   = 150 * time.Millisecond
	expireEvery = 5 * time.Second
)

// Watcher notices commits by any process. It is for one goroutine.
type Watcher struct {
	ledger *Ledger
	// SQLite's data_version is only comparable on one connection, so the watcher keeps its own.
	conn     *tx
	version  int64
	caughtUp time.Time
}

// Watch starts watching. Read after calling it, and no change can be missed.
func (l *Ledger) Watch(ctx context.Context) (*Watcher, error) {
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return nil, l.explain(err)
	}
	w := &Watcher{ledger: l, conn: &tx{conn: conn, prepared: map[string]*sql.Stmt{}}}
	if _, err := w.poll(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Wait returns once the ledger has changed since Watch or the last Wait: at once for a commit by
// this process, and within 150 ms for another's. A lease that lapses counts as a change.
func (w *Watcher) Wait(ctx context.Context) error {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		if now := w.ledger.now(); now.Sub(w.caughtUp) >= expireEvery {
			w.caughtUp = now
			if err := w.ledger.catchUp(ctx, now); err != nil {
				return err
			}
		}
		committed := w.ledger.Changes()
		if changed, err := w.poll(); changed || err != nil {
			return err
		}
		select {
		case <-committed:
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		case <-w.ledger.closing:
			return ErrClosed
		}
	}
}

func (w *Watcher) poll() (changed bool, err error) {
	version, err := one(w.conn, column[int64], `PRAGMA data_version`)
	if err != nil {
		return false, w.ledger.explain(err)
	}
	changed, w.version = version != w.version, version
	return changed, nil
}

// Close gives back the watcher's connection. Call it once Wait has returned.
func (w *Watcher) Close() { w.conn.close() }
