package tui

import (
	"cmp"
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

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
		return !matches(filter, job.ID, job.Tool, job.Client, job.Project, string(job.State), pick(job.AwaitsApproval(), "approval", ""))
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
	if job.AwaitsApproval() {
		list[0] = action{withHelp(j.keys.enter, "answer"), func() effect { return j.review(job) }}
	}
	if j.result.value.JobID == job.ID {
		list = append(list, j.resultActions(j.result.value)...)
	}
	if job.State == usage.JobRunning && !job.CancelRequested {
		list = append(list, on("x", "cancel", func() effect { return effect{open: j.cancel(job.ID, job.Tool)} }))
	}
	return list
}

func (j *jobsTab) view(f *frame) []string {
	room := f.room.inner()
	p := panel{title: f.listTitle("Jobs"), note: f.muted.paint("kept for 24 hours"), focused: true, footnote: j.cursor.position(f.theme, len(j.rows))}
	if len(j.rows) == 0 || j.list.err != nil {
		p.body = f.emptyList(room, j.list.progress, "No jobs", "Paid calls show here while they run or wait for your approval. "+
			"One that outlasts its agent's wait, as a video does, stays with its result.")
		return f.panel(p, f.room)
	}
	above := size{f.room.w, min(f.room.h/2, max(8, len(j.rows)+3))}
	room = above.inner()
	g := newGrid(room.w, column{width: 1}, column{title: "Began", width: 8},
		column{title: "Agent", width: 11}, column{title: "Project", width: 12, optional: 1}, column{title: "Tool", width: 16},
		column{title: "Took", width: 7, right: true}, column{title: "Progress", width: 20, most: 60},
		column{title: "Job", width: 12, optional: 2})
	room.h--
	p.body = append([]string{g.header(f.theme)}, j.cursor.rows(f, room, len(j.rows), func(i int) string {
		job := j.rows[i]
		mark, state := f.bad.paint("✗"), f.bad.paint(string(job.State))
		switch {
		case job.AwaitsApproval():
			mark, state = f.title.paint("!"), f.accent.paint("approve "+job.Price()+"?")
		case job.State == usage.JobRunning && job.CancelRequested:
			mark, state = f.spinner(), f.warn.paint("cancelling")
		case job.State == usage.JobRunning:
			mark, state = f.spinner(), cmp.Or(sanitize(job.Progress), "running")
		case job.Approval == usage.Denied, job.Approval == usage.Unanswered:
			state = f.bad.paint(string(job.Approval))
		case job.State == usage.JobDone:
			mark, state = f.good.paint("✓"), f.muted.paint("done")
		case job.State == usage.JobCancelled:
			mark, state = f.muted.paint("–"), f.muted.paint("cancelled")
		}
		return g.row(mark, f.muted.paint(f.shortTime(job.Started)), nameOrDash(job.Client), f.muted.paint(f.names.project(job.Project)), nameOrDash(job.Tool),
			formatDuration(cmp.Or(job.Ended, f.now).Sub(job.Started)), state, f.muted.paint(sanitize(job.ID)))
	})...)
	return append(f.panel(p, above), f.resultPanel(j.rows[j.cursor.at], j.result.value, size{f.room.w, f.room.h - above.h})...)
}
