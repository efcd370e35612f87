package tui

import (
	"cmp"
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// jobResult is a job's result, with what has become of its files.
type jobResult struct {
	engine.JobResult
	outputs []outputRow
}

func (s *services) readResult(id string) query[jobResult] {
	return func(ctx context.Context) (r jobResult, err error) {
		outcome, err := s.Engine.GetJob(ctx, jobs.GetRequest{JobID: id, WaitSeconds: new(0.0)})
		if err == nil {
			r.JobResult, err = engine.JobResultOf(outcome)
		}
		var saved []usage.Output
		for _, file := range r.Files() {
			saved = append(saved, usage.Output{Path: file.Path, Format: file.Format, Width: file.Width, Height: file.Height})
		}
		r.outputs = statOutputs(saved)
		return r, err
	}
}

func (s *services) resultActions(r jobResult) []action {
	switch {
	case len(r.outputs) > 0:
		return s.fileActions(r.outputs[0].Path)
	case r.Text != "":
		return []action{on("y", "copy text", func() effect { return copyText(r.Text, "the text") })}
	}
	return nil
}

// openResult shows all of a job's result, and follows the job while it runs.
func (s *services) openResult(job usage.Job) effect {
	var result feed[jobResult]
	details := newTextDialog("Job "+sanitize(job.ID), func(f *frame, width int) []string {
		if !result.loaded {
			return f.emptyList(size{width, 3}, result.progress, "", "")
		}
		return f.jobFacts(job, result.value, width)
	})
	details.reload = func() tea.Cmd { return result.refresh(s.background, s.readResult(job.ID)) }
	details.offers = func() []action { return s.resultActions(result.value) }
	return effect{open: details, cmd: details.reload()}
}

// resultPanel shows as much of a result as fits, beside its first picture.
func (f *frame) resultPanel(job usage.Job, r jobResult, s size) []string {
	p := panel{title: "Job " + sanitize(job.ID)}
	if r.JobID != job.ID {
		return f.panel(p, s)
	}
	var picture []string
	if len(r.outputs) > 0 && r.outputs[0].Width > 0 {
		right := size{min(s.w/2, 4*s.h), s.h}
		picture = f.panel(panel{title: r.outputs[0].name(), body: f.picture(r.outputs[0], right.inner())}, right)
		s.w -= right.w
	}
	if p.body = f.jobFacts(job, r, s.inner().w); len(p.body) > s.inner().h {
		p.footnote = f.muted.paint("enter shows the rest")
	}
	return joinColumns(f.panel(p, s), picture)
}

func (f *frame) jobFacts(job usage.Job, r jobResult, width int) []string {
	bill := cmp.Or(r.Bill, &call.Bill{}) // a local tool has none
	facts := []fact{
		{"State", joinWithDots(sanitize(r.Status), sanitize(r.Progress))}, {"Agent", sanitize(job.Client)},
		{"Project", sanitize(job.Project)}, {"Tool", sanitize(job.Tool)}, {"Model", sanitize(cmp.Or(bill.Model, job.Model))}, {"Began", f.fullTime(job.Started)},
	}
	if bill.Cost != nil {
		facts = append(facts, fact{"Cost", f.money.paint(bill.Cost.String())})
	}
	for _, failure := range append(r.Failed, output.Failure{Error: r.Error}) {
		if failure.Error != nil {
			facts = append(facts, fact{"Error", f.bad.paint(sanitize(failure.Error.Message))})
		}
	}
	for _, warning := range r.Warnings {
		facts = append(facts, fact{"Warning", f.warn.paint(sanitize(warning))})
	}
	for _, o := range r.outputs {
		facts = append(facts, fact{"Output", sanitize(o.Path)})
	}
	lines := f.facts(width, facts...)
	if r.Text != "" {
		lines = append(append(lines, ""), paragraphs(r.Text, width)...)
	}
	return lines
}
