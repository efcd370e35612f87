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

// Job is a tool call that any process can watch, cancel or collect.
type Job struct {
	ID, Tool, Client, Project string
	State                     JobState
	Progress                  string
	Started, Ended            time.Time
	CancelRequested           bool
	// Result is the call's outcome, and Extras what goes beside it.
	Result, Extras json.RawMessage `json:",omitempty"`
	// Resume is set for a remote operation that another process may collect if this one dies.
	Resume json.RawMessage `json:",omitempty"`
	// Process names the process that runs the job.
	Process string
	// Transient is set while nobody but its own caller wants the result. Such a job leaves nothing behind.
	Transient bool
	// Unlogged is set for a job that has no names here, and whose result stays in its process.
	Unlogged bool

	// Request and Inputs let a retry recognise the job. Neither reveals what was asked.
	Request string
	Inputs  []byte
	// Recipient is the process in which a caller waits for the result, and Delivered is when one got it.
	Recipient string
	Delivered time.Time

	// Model, Estimate and Asked describe the question that Approval is about.
	Approval Approval
	Model    string
	Estimate *Money
	Asked    time.Time
}

const (
	jobColumns = `id, tool, client, project, state, progress, started_at, ended_at, cancel_requested, resume,
		process, transient, unlogged, request, recipient, delivered_at, approval, model, estimate, asked_at`
	withoutContent = jobColumns + `, NULL, NULL, NULL`
	selectJobs     = `SELECT ` + withoutContent + ` FROM jobs`
)

func (j *Job) fields() []any {
	return []any{
		&j.ID, &j.Tool, &j.Client, &j.Project, &j.State, &j.Progress, instant{&j.Started}, instant{&j.Ended}, &j.CancelRequested, (*[]byte)(&j.Resume),
		&j.Process, &j.Transient, &j.Unlogged, &j.Request, &j.Recipient, instant{&j.Delivered}, &j.Approval, &j.Model, &j.Estimate, instant{&j.Asked},
		&j.Inputs, (*[]byte)(&j.Result), (*[]byte)(&j.Extras),
	}
}

// blob stores an empty document as NULL.
func blob(document []byte) any {
	if len(document) == 0 {
		return nil
	}
	return document
}

// StartJob records a running job, which this process keeps alive until FinishJob. A zero Started means now.
func (l *Ledger) StartJob(ctx context.Context, j Job) error {
	err := l.write(ctx, func(t *tx) error { return t.addJob(j) })
	if err == nil {
		l.leases.keep(j.ID)
	}
	return err
}

func (t *tx) addJob(j Job) error {
	return t.exec(`
		INSERT INTO jobs (id, tool, client, project, state, progress, started_at, lease_until, resume,
			process, transient, unlogged, request, inputs, recipient)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		j.ID, j.Tool, j.Client, j.Project, JobRunning, j.Progress, cmp.Or(j.Started, t.now).UnixMilli(), t.leaseEnd(), blob(j.Resume),
		j.Process, j.Transient, j.Unlogged, j.Request, blob(j.Inputs), j.Recipient)
}

// UpdateJob stores what a running job's own process knows of it, or fails with [ErrEnded].
// What j leaves empty stays as it is, and so does a job that is no longer transient.
func (l *Ledger) UpdateJob(ctx context.Context, j Job) error {
	return l.write(ctx, func(t *tx) error { return t.updateJob(j) })
}

func (t *tx) updateJob(j Job) error {
	return t.update(fmt.Errorf("job %s: %w", j.ID, ErrEnded), `
		UPDATE jobs SET tool = ?, progress = ?, process = ?, transient = transient AND ?, request = coalesce(nullif(?, ''), request),
			resume = coalesce(?, resume), inputs = coalesce(?, inputs), extras = coalesce(?, extras)
		WHERE id = ? AND state IN ('running', 'interrupted')`,
		j.Tool, j.Progress, j.Process, j.Transient, j.Request, blob(j.Resume), blob(j.Inputs), blob(j.Extras), j.ID)
}

// FinishJob stores a job in its last state, with its result, whether or not it was started. It fails
// with [ErrEnded] if that has been done. A job that was given up as interrupted, because its process
// was only asleep, still gets its real result. delivery says what became of the caller in j's process.
func (l *Ledger) FinishJob(ctx context.Context, j Job, delivery Delivery) error {
	defer l.leases.drop(j.ID)
	return l.recordFact(ctx, fact{Finished: &finished{j, delivery}})
}

type finished struct {
	Job
	Delivery Delivery
}

func (t *tx) finishJob(f finished, at time.Time) error {
	started, err := one(t, column[bool], `SELECT EXISTS (SELECT 1 FROM jobs WHERE id = ?)`, f.ID)
	if err == nil && !started {
		err = t.addJob(f.Job)
	}
	if err != nil {
		return err
	}
	if err := t.updateJob(f.Job); err != nil {
		return err
	}
	if err := t.handOver(handover{f.ID, f.Process, f.Delivery}, at); err != nil {
		return err
	}
	return t.exec(`UPDATE jobs SET state = ?, result = ?, ended_at = ?, resume = NULL, tool = iif(unlogged, '', tool) WHERE id = ?`,
		f.State, blob(f.Result), at.UnixMilli(), f.ID)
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
		return t.update(ErrNotFound, `UPDATE jobs SET cancel_requested = cancel_requested OR ended_at IS NULL, transient = 0 WHERE id = ?`, id)
	})
}

// Job returns one job with its result, or [ErrNotFound].
func (l *Ledger) Job(ctx context.Context, id string) (Job, error) {
	return read(ctx, l, func(s snapshot) (Job, error) {
		j, err := one(s, (*Job).fields, `SELECT `+jobColumns+`, inputs, result, extras FROM jobs WHERE id = ?`, id)
		l.addNames(&j)
		return j, err
	})
}

// Jobs returns the running jobs and then the ended ones, each newest first, without their results.
func (l *Ledger) Jobs(ctx context.Context) ([]Job, error) {
	return read(ctx, l, func(s snapshot) ([]Job, error) {
		return l.withNames(all(s, (*Job).fields, selectJobs+` ORDER BY ended_at IS NOT NULL, started_at DESC, id`))
	})
}

// CancelledJobs returns the ids of the running jobs that someone has asked to stop.
func (l *Ledger) CancelledJobs(ctx context.Context) ([]string, error) {
	return read(ctx, l, func(s snapshot) ([]string, error) {
		return all(s, column[string], `SELECT id FROM jobs WHERE ended_at IS NULL AND cancel_requested`)
	})
}

// LapseJobs ends, at once, the leases of the jobs whose process hasEnded. With none it writes nothing.
func (l *Ledger) LapseJobs(ctx context.Context, hasEnded func(process string) bool) error {
	processes, err := read(ctx, l, func(s snapshot) ([]string, error) {
		return all(s, column[string], `SELECT DISTINCT process FROM jobs WHERE ended_at IS NULL AND process != ''`)
	})
	for _, process := range processes {
		if err == nil && hasEnded(process) {
			err = l.write(ctx, func(t *tx) error {
				return t.exec(`UPDATE jobs SET lease_until = 0, process = '' WHERE ended_at IS NULL AND process = ?`, process)
			})
		}
	}
	return err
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
		jobs, err = all(t, (*Job).fields, `UPDATE jobs SET lease_until = ?3, process = '' WHERE `+orphaned+` RETURNING `+withoutContent,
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
