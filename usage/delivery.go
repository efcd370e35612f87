package usage

import (
	"context"
	"errors"
	"time"
)

// ErrTaken means that another caller was quicker to take a job's result.
var ErrTaken = errors.New("another caller has taken the job")

// A Delivery is what has become of a job's result, or of the caller who waited for it.
type Delivery string

// The empty Delivery changes nothing.
const (
	Delivered Delivery = "delivered" // a caller has got the result
	Departed  Delivery = "departed"  // the caller has stopped waiting, so a retry may take the job
	lost      Delivery = "lost"      // the result was delivered, and did not arrive
	unwanted  Delivery = "unwanted"  // the work has ended, and only its own caller wanted the result
)

type handover struct {
	Job, Process string
	Delivery     Delivery
}

func (t *tx) handOver(h handover, at time.Time) error {
	switch h.Delivery {
	case Delivered:
		return t.exec(`UPDATE jobs SET delivered_at = coalesce(delivered_at, ?) WHERE id = ?`, at.UnixMilli(), h.Job)
	case Departed:
		return t.exec(`UPDATE jobs SET recipient = '' WHERE id = ? AND recipient = ? AND delivered_at IS NULL`, h.Job, h.Process)
	case lost:
		return t.exec(`UPDATE jobs SET delivered_at = NULL, recipient = '' WHERE id = ?`, h.Job)
	case unwanted:
		return t.update(ErrTaken, `DELETE FROM jobs WHERE id = ? AND transient`, h.Job)
	}
	return nil
}

// JobsFor returns the jobs of one request, oldest first, without their results.
func (l *Ledger) JobsFor(ctx context.Context, request string) ([]Job, error) {
	return read(ctx, l, func(s snapshot) ([]Job, error) {
		return all(s, (*Job).fields, selectJobs+` WHERE request = ? AND request != '' ORDER BY started_at, id`, request)
	})
}

// PassJob makes a process the one that waits for an undelivered job, and keeps the job for it.
// It fails with [ErrTaken] unless from is the recipient. The empty recipient is nobody.
func (l *Ledger) PassJob(ctx context.Context, id, from, to string) error {
	return l.record(ctx, func(t *tx) error {
		return t.update(ErrTaken, `UPDATE jobs SET recipient = ?3, transient = 0 WHERE id = ?1 AND recipient = ?2 AND delivered_at IS NULL`, id, from, to)
	})
}

// MarkDeparted records that no caller in that process waits for a job any longer, so that a retry may take it.
func (l *Ledger) MarkDeparted(ctx context.Context, id, process string) error {
	return l.recordFact(ctx, fact{Handed: &handover{id, process, Departed}})
}

// MarkDelivered records that a caller has got a job's result, so that no retry collects it.
func (l *Ledger) MarkDelivered(ctx context.Context, id string) error {
	return l.recordFact(ctx, fact{Handed: &handover{Job: id, Delivery: Delivered}})
}

// MarkUndelivered takes back [Ledger.MarkDelivered], for a result that was lost on its way.
func (l *Ledger) MarkUndelivered(ctx context.Context, id string) error {
	return l.recordFact(ctx, fact{Handed: &handover{Job: id, Delivery: lost}})
}

// KeepJob makes a transient job one whose result is stored.
func (l *Ledger) KeepJob(ctx context.Context, id string) error {
	return l.write(ctx, func(t *tx) error { return t.update(ErrNotFound, `UPDATE jobs SET transient = 0 WHERE id = ?`, id) })
}

// DropJob forgets a transient job whose work has ended. It fails with [ErrTaken] if someone has since asked for the result.
func (l *Ledger) DropJob(ctx context.Context, id string) error {
	err := l.recordFact(ctx, fact{Handed: &handover{Job: id, Delivery: unwanted}})
	if err == nil && len(l.pending()) > 0 { // it was set aside, so only a look can tell
		if j, lookErr := l.Job(context.WithoutCancel(ctx), id); lookErr == nil && !j.Transient {
			err = ErrTaken
		}
	}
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
