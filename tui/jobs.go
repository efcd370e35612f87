package tui

import (
	"cmp"
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/usage"
)

type jobsTab struct {
	*services
	list   feed[[]usage.Job]
	result feed[jobResult] // of the job under the cursor
	filter string
	rows   []usage.Job
	cursor cursor
}

func newJobs(s *services) *jobsTab {
	j := &jobsTab{services: s}
	j.list.onValue = func([]usage.Job) effect { return j.search(j.filter) }
	return j
}

func (j *jobsTab) refresh(today, bool) tea.Cmd {
	return j.list.refresh(j.background, fromLedger(j.Engine, func(ctx context.Context, l *usage.Ledger) ([]usage.Job, error) {
		return l.Jobs(ctx)
	}))
}

func (j *jobsTab) search(filter string) effect {
	rows := slices.DeleteFunc(slices.Clone(j.list.value), func(job usage.Job) bool {
		return !matches(filter, job.ID, job.Tool, job.Client, string(job.State))
	})
	follow(&j.cursor, j.rows, rows, func(job usage.Job) string { return job.ID })
	j.filter, j.rows = filter, rows
	return effect{cmd: j.readSelected()}
}

func (j *jobsTab) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	if !j.cursor.move(msg, j.keys, len(j.rows)) {
		return nil, false
	}
	return j.readSelected(), true
}

func (j *jobsTab) readSelected() tea.Cmd {
	if len(j.rows) == 0 {
		return nil
	}
	return j.result.refresh(j.background, j.readResult(j.rows[j.cursor.at].ID))
}

func (j *jobsTab) actions(today) []action {
	if len(j.rows) == 0 {
		return nil
	}
	job := j.rows[j.cursor.at]
	list := []action{{withHelp(j.keys.enter, "result"), func() effect { return j.openResult(job) }}}
	if j.result.value.JobID == job.ID {
		list = append(list, j.resultActions(j.result.value)...)
	}
	if job.State == usage.JobRunning && !job.CancelRequested {
		list = append(list, on("x", "cancel", func() effect { return effect{open: j.cancelJob(job)} }))
	}
	return list
}

func (j *jobsTab) cancelJob(job usage.Job) dialog {
	return confirm("Cancel "+nameOrDash(job.Tool)+"?", "Nothing more is sent. A request that has already left is paid for, "+
		"so it is still finished and saved.", "Cancel job", func() effect {
		return j.do(func(ctx context.Context) (string, error) {
			_, err := j.Engine.GetJob(ctx, jobs.GetRequest{JobID: job.ID, Cancel: true, WaitSeconds: new(0.0)})
			return "Asked job " + job.ID + " to stop.", err
		})
	})
}

func (j *jobsTab) view(f *frame) []string {
	room := f.room.inner()
	p := panel{title: f.listTitle("Jobs"), note: f.muted.paint("kept for 24 hours"), focused: true, footnote: j.cursor.position(f.theme, len(j.rows))}
	if len(j.rows) == 0 || j.list.err != nil {
		p.body = f.emptyList(room, j.list.progress, "No jobs", "A call that runs for over "+f.settings.Wait.String()+
			", as a video does, carries on as a job. Watch or cancel it here.")
		return f.panel(p, f.room)
	}
	above := size{f.room.w, min(f.room.h/2, max(8, len(j.rows)+3))}
	room = above.inner()
	g := newGrid(room.w, column{width: 1}, column{title: "Began", width: 8},
		column{title: "Agent", width: 11}, column{title: "Tool", width: 16},
		column{title: "Took", width: 7, right: true}, column{title: "Progress", width: 20, most: 60},
		column{title: "Job", width: 12, optional: 1})
	room.h--
	p.body = append([]string{g.header(f.theme)}, j.cursor.rows(f.theme, room, len(j.rows), func(i int) string {
		job := j.rows[i]
		mark, state := f.bad.paint("✗"), f.bad.paint(string(job.State))
		switch {
		case job.State == usage.JobRunning && job.CancelRequested:
			mark, state = f.spinner(), f.warn.paint("cancelling")
		case job.State == usage.JobRunning:
			mark, state = f.spinner(), cmp.Or(sanitize(job.Progress), "running")
		case job.State == usage.JobDone:
			mark, state = f.good.paint("✓"), f.muted.paint("done")
		case job.State == usage.JobCancelled:
			mark, state = f.muted.paint("–"), f.muted.paint("cancelled")
		}
		return g.row(mark, f.muted.paint(f.shortTime(job.Started)), nameOrDash(job.Client), nameOrDash(job.Tool),
			formatDuration(cmp.Or(job.Ended, f.now).Sub(job.Started)), state, f.muted.paint(sanitize(job.ID)))
	})...)
	return append(f.panel(p, above), f.resultPanel(j.rows[j.cursor.at], j.result.value, size{f.room.w, f.room.h - above.h})...)
}
