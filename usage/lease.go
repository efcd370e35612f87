package usage

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	leaseTime  = 30 * time.Second
	renewEvery = leaseTime / 4

	catchUpPatience = time.Second
)

// leases are the holds and jobs that this process keeps alive. One is dropped as soon as its end
// is asked for, so that if the end cannot be written it lapses rather than blocking the budget.
type leases struct {
	held sync.Map // keys: the CallID of a hold, or the string id of a job
}

func (s *leases) keep(key any) { s.held.Store(key, nil) }
func (s *leases) drop(key any) { s.held.Delete(key) }

func (s *leases) any() bool {
	for range s.held.Range {
		return true
	}
	return false
}

func (t *tx) leaseEnd() int64 { return t.now.Add(leaseTime).UnixMilli() }

func (l *Ledger) renew(t *tx) error {
	for key := range l.leases.held.Range {
		statement := `UPDATE jobs SET lease_until = ? WHERE id = ?`
		if _, ok := key.(CallID); ok {
			statement = `UPDATE holds SET lease_until = ? WHERE call_id = ?`
		}
		if err := t.exec(statement, t.leaseEnd(), key); err != nil {
			return err
		}
	}
	return nil
}

const anythingExpired = `SELECT
	EXISTS (SELECT 1 FROM holds WHERE lease_until < ?1 OR lease_until > ?3) OR
	EXISTS (SELECT 1 FROM jobs WHERE ended_at IS NULL AND (lease_until < ?1 AND resume IS NULL OR lease_until > ?3)) OR
	EXISTS (SELECT 1 FROM jobs WHERE ended_at < ?2)`

func expiryArgs(now time.Time) []any {
	return []any{now.UnixMilli(), now.Add(-keepJobsFor).UnixMilli(), now.Add(2 * leaseTime).UnixMilli()}
}

// shortenLeases brings in the leases written before the clock was set back. A dead process would
// otherwise keep its holds and jobs, and others waiting, until the clock had caught up.
func (t *tx) shortenLeases() error {
	if err := t.exec(`UPDATE holds SET lease_until = ?1 WHERE lease_until > ?1`, t.leaseEnd()); err != nil {
		return err
	}
	return t.exec(`UPDATE jobs SET lease_until = ?1 WHERE ended_at IS NULL AND lease_until > ?1`, t.leaseEnd())
}

// expire ends the calls and jobs of dead processes and forgets old jobs. Every transaction
// starts with it, so no other query needs to know about leases.
func (l *Ledger) expire(t *tx) (changed bool, err error) {
	if due, err := one(t, column[bool], anythingExpired, expiryArgs(t.now)...); err != nil || !due {
		return false, err
	}
	if err := t.shortenLeases(); err != nil {
		return false, err
	}
	// After the machine has slept, our own leases look lapsed too.
	if err := l.renew(t); err != nil {
		return false, err
	}
	lapsed, err := all(t, (*Call).fields, selectOpenCalls+` WHERE h.lease_until < ?`, t.now.UnixMilli())
	if err != nil {
		return false, err
	}
	for _, c := range lapsed {
		if c.State == Sent {
			c.State = Unknown
		} else {
			c.State, c.Cost = Released, new(Money)
		}
		c.ErrorCode = codeInterrupted
		if err := t.saveEnded(c); err != nil {
			return false, err
		}
	}
	if err := t.expireJobs(); err != nil {
		return false, err
	}
	return true, l.dropStaleQuestions(t)
}

// catchUp lets a reader see what was set aside and what expire would do, and writes only if there is something to do.
// While another process is stuck with the lock, the reader makes do with the ledger as it is.
func (l *Ledger) catchUp(ctx context.Context, now time.Time) error {
	var due bool
	if err := l.db.QueryRowContext(ctx, anythingExpired, expiryArgs(now)...).Scan(&due); err != nil || !due && len(l.pending()) == 0 {
		return l.explain(err)
	}
	if err := l.writeWithin(ctx, l.unlessStuck(catchUpPatience), func(*tx) error { return nil }); !errors.Is(err, ErrLocked) {
		return err
	}
	return nil
}
