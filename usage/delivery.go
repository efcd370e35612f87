package usage

import (
	"context"
	"errors"
)

// ErrTaken means that another caller was quicker to take a job's result.
var ErrTaken = errors.New("another caller has taken the job")

// JobsFor returns the jobs of one request, oldest first, without their results.
func (l *Ledger) JobsFor(ctx context.Context, request string) ([]Job, error) {
	return read(ctx, l, func(s snapshot) ([]Job, error) {
		return all(s, (*Job).fields, selectJobs+` WHERE request = ? AND request != '' ORDER BY started_at, id`, request)
	})
}

// PassJob changes who waits for an undelivered job, and keeps the job for them.
// It fails with [ErrTaken] unless from is the recipient. The empty recipient is nobody.
func (l *Ledger) PassJob(ctx context.Context, id, from, to string) error {
	return l.record(ctx, func(t *tx) error {
		return t.update(ErrTaken, `
			UPDATE jobs SET recipient = ?3, transient = transient AND ?3 = ''
			WHERE id = ?1 AND recipient = ?2 AND delivered_at IS NULL`, id, from, to)
	})
}

// MarkDelivered records that a caller has got a job's result, so that no retry collects it.
func (l *Ledger) MarkDelivered(ctx context.Context, id string) error {
	return l.record(ctx, func(t *tx) error {
		return t.exec(`UPDATE jobs SET delivered_at = coalesce(delivered_at, ?) WHERE id = ?`, t.now.UnixMilli(), id)
	})
}

// MarkUndelivered takes back [Ledger.MarkDelivered], for a result that was lost on its way.
func (l *Ledger) MarkUndelivered(ctx context.Context, id string) error {
	return l.record(ctx, func(t *tx) error {
		return t.exec(`UPDATE jobs SET delivered_at = NULL, recipient = '' WHERE id = ?`, id)
	})
}

// KeepJob makes a transient job one whose result is stored.
func (l *Ledger) KeepJob(ctx context.Context, id string) error {
	return l.write(ctx, func(t *tx) error { return t.update(ErrNotFound, `UPDATE jobs SET transient = 0 WHERE id = ?`, id) })
}

// DropJob forgets a transient job whose work has ended. It fails with [ErrTaken] if someone has since asked for the result.
func (l *Ledger) DropJob(ctx context.Context, id string) error {
	err := l.record(ctx, func(t *tx) error { return t.update(ErrTaken, `DELETE FROM jobs WHERE id = ? AND transient`, id) })
	if !errors.Is(err, ErrTaken) {
		l.leases.drop(id)
	}
	return err
}

// ForgetUnloggedJobs removes the ended jobs whose results one process kept in memory.
func (l *Ledger) ForgetUnloggedJobs(ctx context.Context, process string) error {
	return l.record(ctx, func(t *tx) error {
		return t.exec(`DELETE FROM jobs WHERE unlogged AND process = ? AND ended_at IS NOT NULL`, process)
	})
}
