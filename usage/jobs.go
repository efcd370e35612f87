package usage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// keepJobsFor is how long an ended job and its result can be asked for.
const keepJobsFor = 24 * time.Hour

// JobState is where a job is in its life.
type JobState string

// A job is running until it reaches one of the other states.
const (
	JobRunning     JobState = "running"
	JobDone        JobState = "done"
	JobFailed      JobState = "failed"
	JobCancelled   JobState = "cancelled"
	JobInterrupted JobState = "interrupted" // its process died, and nobody else could carry on
)

// Job is a tool call that outlived its caller's patience. Any process can watch or cancel it.
type Job struct {
	ID, Tool, Client string
	State            JobState
	Progress         string
	Started, Ended   time.Time
	CancelRequested  bool
	Result           json.RawMessage
	// Resume is set for a remote operation that another process may collect if this one dies.
	Resume json.RawMessage
}

const jobColumns = `id, tool, client, state, progress, started_at, ended_at, cancel_requested, resume`

func (j *Job) fields() []any {
	return []any{
		&j.ID, &j.Tool, &j.Client, &j.State, &j.Progress, instant{&j.Started}, instant{&j.Ended},
		&j.CancelRequested, (*[]byte)(&j.Resume), (*[]byte)(&j.Result),
	}
}

// blob stores an empty document as NULL.
func blob(document json.RawMessage) any {
	if len(document) == 0 {
		return nil
	}
	return []byte(document)
}

// StartJob records a running job, which this process keeps alive until FinishJob. A zero Started means now.
func (l *Ledger) StartJob(ctx context.Context, j Job) error {
	err := l.record(ctx, func(t *tx) error {
		return t.exec(`
			INSERT INTO jobs (id, tool, client, state, progress, started_at, lease_until, resume)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			j.ID, j.Tool, j.Client, JobRunning, j.Progress, cmp.Or(j.Started, t.now).UnixMilli(), t.leaseEnd(), blob(j.Resume))
	})
	if err == nil {
		l.leases.keep(j.ID)
	}
	return err
}

// SetJobProgress replaces the words that say how a job is getting on.
func (l *Ledger) SetJobProgress(ctx context.Context, id, text string) error {
	return l.write(ctx, func(t *tx) error {
		return t.update(ErrNotFound, `UPDATE jobs SET progress = ? WHERE id = ?`, text, id)
	})
}

// SetJobResume stores what another process would need to collect a running job.
func (l *Ledger) SetJobResume(ctx context.Context, id string, resume json.RawMessage) error {
	return l.record(ctx, func(t *tx) error {
		return t.update(ErrNotFound, `UPDATE jobs SET resume = ? WHERE id = ? AND ended_at IS NULL`, blob(resume), id)
	})
}

// FinishJob ends a job, or fails with [ErrEnded]. A job that was given up as interrupted, because
// its process was only asleep, still gets its real result.
func (l *Ledger) FinishJob(ctx context.Context, id string, state JobState, result json.RawMessage) error {
	defer l.leases.drop(id)
	return l.record(ctx, func(t *tx) error {
		return t.update(fmt.Errorf("job %s: %w", id, ErrEnded), `
			UPDATE jobs SET state = ?, result = ?, ended_at = ?, resume = NULL
			WHERE id = ? AND state IN ('running', 'interrupted')`, state, blob(result), t.now.UnixMilli(), id)
	})
}

// LeaveJob gives up a resumable job, which the next [Ledger.ClaimOrphans] of any process then takes.
func (l *Ledger) LeaveJob(ctx context.Context, id, progress string) error {
	l.leases.drop(id)
	return l.record(ctx, func(t *tx) error {
		return t.update(ErrNotFound, `UPDATE jobs SET lease_until = 0, progress = ? WHERE id = ? AND ended_at IS NULL`, progress, id)
	})
}

// CancelJob asks the process that runs a job to stop it. It does nothing to a job that has ended.
func (l *Ledger) CancelJob(ctx context.Context, id string) error {
	return l.write(ctx, func(t *tx) error {
		return t.update(ErrNotFound, `UPDATE jobs SET cancel_requested = cancel_requested OR ended_at IS NULL WHERE id = ?`, id)
	})
}

// Job returns one job with its result, or [ErrNotFound].
func (l *Ledger) Job(ctx context.Context, id string) (Job, error) {
	return read(ctx, l, func(s snapshot) (Job, error) {
		return one(s, (*Job).fields, `SELECT `+jobColumns+`, result FROM jobs WHERE id = ?`, id)
	})
}

// Jobs returns the running jobs and then the ended ones, each newest first, without their results.
func (l *Ledger) Jobs(ctx context.Context) ([]Job, error) {
	return read(ctx, l, func(s snapshot) ([]Job, error) {
		return all(s, (*Job).fields, `SELECT `+jobColumns+`, NULL FROM jobs ORDER BY ended_at IS NOT NULL, started_at DESC, id`)
	})
}

// ClaimOrphans takes over the resumable jobs whose processes have died. Each goes to exactly one
// caller, which must finish it. It passes over the ids in except. With none to claim it writes nothing.
func (l *Ledger) ClaimOrphans(ctx context.Context, except ...string) ([]Job, error) {
	const orphaned = `ended_at IS NULL AND resume IS NOT NULL AND lease_until < ?1 AND instr(?2, ' ' || id || ' ') = 0`
	excepted := " " + strings.Join(except, " ") + " "
	found, err := read(ctx, l, func(s snapshot) (bool, error) {
		return one(s, column[bool], `SELECT EXISTS (SELECT 1 FROM jobs WHERE `+orphaned+`)`, s.now.UnixMilli(), excepted)
	})
	if err != nil || !found {
		return nil, err
	}
	var jobs []Job
	err = l.write(ctx, func(t *tx) (err error) {
		if err := l.renew(t); err != nil { // our own are not orphans, however long we slept
			return err
		}
		jobs, err = all(t, (*Job).fields, `UPDATE jobs SET lease_until = ?3 WHERE `+orphaned+` RETURNING `+jobColumns+`, NULL`,
			t.now.UnixMilli(), excepted, t.leaseEnd())
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		l.leases.keep(j.ID)
	}
	return jobs, nil
}

func (t *tx) expireJobs() error {
	err := t.exec(`
		UPDATE jobs SET state = ?2, ended_at = ?1
		WHERE ended_at IS NULL AND lease_until < ?1 AND resume IS NULL`, t.now.UnixMilli(), JobInterrupted)
	if err != nil {
		return err
	}
	return t.exec(`DELETE FROM jobs WHERE ended_at < ?`, t.now.Add(-keepJobsFor).UnixMilli())
}
