package tui

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

type jobs struct {
	*services
	list   feed[[]usage.Job]
	filter string
	rows   []usage.Job
	cursor cursor
}

func newJobs(s *services) *jobs {
	j := &jobs{services: s}
	j.list.arrived = func([]usage.Job) effect { return effect{cmd: j.search(j.filter)} }
	return j
}

func (j *jobs) refresh(today, bool) tea.Cmd {
	return j.list.refresh(j.background, fromLedger(j.Engine, func(ctx context.Context, l *usage.Ledger) ([]usage.Job, error) {
		return l.Jobs(ctx)
	}))
}

func (j *jobs) search(filter string) tea.Cmd {
	rows := slices.DeleteFunc(slices.Clone(j.list.value), func(job usage.Job) bool {
		return !matches(filter, job.ID, job.Tool, job.Client, string(job.State))
	})
	follow(&j.cursor, j.rows, rows, func(job usage.Job) string { return job.ID })
	j.filter, j.rows = filter, rows
	return nil
}

func (j *jobs) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	return nil, j.cursor.move(msg, j.keys, len(j.rows))
}

func (j *jobs) actions(today) []action {
	if len(j.rows) == 0 {
		return nil
	}
	job := j.rows[j.cursor.at]
	list := []action{{meaning(j.keys.enter, "result"), func() effect { return j.openResult(job) }}}
	if job.State == usage.JobRunning && !job.CancelRequested {
		list = append(list, on("x", "cancel", func() effect { return effect{open: j.cancelJob(job)} }))
	}
	return list
}

func (j *jobs) cancelJob(job usage.Job) dialog {
	return confirm("Cancel "+named(job.Tool)+"?", "Nothing more is sent. A request that has already left is paid for, "+
		"so it is still finished and saved.", "Cancel job", func() effect {
		return j.do(func(ctx context.Context) (string, error) {
			_, err := j.Engine.GetJob(ctx, engine.GetJobRequest{JobID: job.ID, Cancel: true, WaitSeconds: new(0.0)})
			return "Asked job " + job.ID + " to stop.", err
		})
	})
}

// jobResult is the part of any tool's result that a person wants.
type jobResult struct {
	Status, Progress, Model, Text string
	Error                         *engine.Error
	Cost                          *usage.Money `json:"cost_usd"`
	Warnings                      []string
	Failed                        []engine.Failure

	Path   string
	Images []engine.File
}

func (r jobResult) paths() (paths []string) {
	if r.Path != "" {
		paths = append(paths, r.Path)
	}
	for _, file := range r.Images {
		paths = append(paths, file.Path)
	}
	return paths
}

func (j *jobs) openResult(job usage.Job) effect {
	var result feed[jobResult]
	details := newSheet("Job "+plain(job.ID), func(f *frame, width int) []string {
		if !result.loaded {
			return f.nothing(size{width, 3}, result.progress, "", "")
		}
		return f.jobFacts(job, result.value, width)
	})
	details.reload = func() tea.Cmd {
		return result.refresh(j.background, func(ctx context.Context) (r jobResult, err error) {
			outcome, err := j.Engine.GetJob(ctx, engine.GetJobRequest{JobID: job.ID, WaitSeconds: new(0.0)})
			if err == nil {
				err = json.Unmarshal(outcome.JSON, &r)
			}
			return r, err
		})
	}
	details.offers = func() []action {
		if paths := result.value.paths(); len(paths) > 0 {
			return j.fileActions(paths[0])
		}
		if text := result.value.Text; text != "" {
			return []action{on("y", "copy text", func() effect { return copyText(text, "the text") })}
		}
		return nil
	}
	return effect{open: details, cmd: details.reload()}
}

func (f *frame) jobFacts(job usage.Job, r jobResult, width int) []string {
	facts := []fact{
		{"State", joined(plain(r.Status), plain(r.Progress))}, {"Agent", plain(job.Client)}, {"Tool", plain(job.Tool)},
		{"Model", plain(r.Model)}, {"Began", f.moment(job.Started)},
	}
	if r.Cost != nil {
		facts = append(facts, fact{"Cost", f.money.paint(r.Cost.String())})
	}
	for _, failure := range append(r.Failed, engine.Failure{Error: r.Error}) {
		if failure.Error != nil {
			facts = append(facts, fact{"Error", f.bad.paint(plain(failure.Error.Message))})
		}
	}
	for _, warning := range r.Warnings {
		facts = append(facts, fact{"Warning", f.warn.paint(plain(warning))})
	}
	for _, path := range r.paths() {
		facts = append(facts, fact{"Output", plain(path)})
	}
	lines := f.facts(width, facts...)
	if r.Text != "" {
		lines = append(append(lines, ""), paragraphs(r.Text, width)...)
	}
	return lines
}

func (j *jobs) view(f *frame) []string {
	room := f.room.inner()
	p := panel{title: f.titled("Jobs"), note: f.muted.paint("kept for 24 hours"), focused: true, footnote: j.cursor.position(f.theme, len(j.rows))}
	if len(j.rows) == 0 || j.list.err != nil {
		p.body = f.nothing(room, j.list.progress, "No jobs", "A call that runs for over "+f.settings.Wait.String()+
			", as a video does, carries on as a job. Watch or cancel it here.")
		return f.panel(p, f.room)
	}
	g := newGrid(room.w, column{width: 1}, column{title: "Began", width: 8},
		column{title: "Agent", width: 11, most: 18}, column{title: "Tool", width: 14, most: 20},
		column{title: "Took", width: 7, right: true}, column{title: "Progress", width: 20, most: room.w},
		column{title: "Job", width: 18, optional: 1})
	room.h--
	p.body = append([]string{g.header(f.theme)}, j.cursor.rows(f.theme, room, len(j.rows), func(i int) string {
		job := j.rows[i]
		mark, state := f.bad.paint("✗"), f.bad.paint(string(job.State))
		switch {
		case job.State == usage.JobRunning && job.CancelRequested:
			mark, state = f.spinner(), f.warn.paint("cancelling")
		case job.State == usage.JobRunning:
			mark, state = f.spinner(), cmp.Or(plain(job.Progress), "running")
		case job.State == usage.JobDone:
			mark, state = f.good.paint("✓"), f.muted.paint("done")
		case job.State == usage.JobCancelled:
			mark, state = f.muted.paint("–"), f.muted.paint("cancelled")
		}
		return g.row(mark, f.muted.paint(f.brief(job.Started)), named(job.Client), named(job.Tool),
			span(cmp.Or(job.Ended, f.now).Sub(job.Started)), state, f.muted.paint(plain(job.ID)))
	})...)
	return f.panel(p, f.room)
}
