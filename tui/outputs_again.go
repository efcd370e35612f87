package tui

import (
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/tools"
	"github.com/gemdeck/gemdeck/usage"
)

// rerun repeats the call that made an output, in that output's project. The owner
// is not asked to approve it if they have just agreed to as much.
func (s *services) rerun(ctx context.Context, row outputRow, changes tools.Changes, agreed *usage.Money) (engine.JobResult, error) {
	parsed, err := tools.Again(ctx, s.Engine, row.Entry, changes)
	if err != nil {
		return engine.JobResult{}, err
	}
	result, err := parsed.Run(ctx, s.Engine, call.Caller{Client: dashboardClient, Root: row.Project, Awaiting: func(ctx context.Context, job usage.Job) {
		if agreed != nil && job.Estimate != nil && *job.Estimate <= *agreed {
			_ = s.Engine.Decide(ctx, job.ID, true) // or the banner asks
		}
	}})
	if err != nil {
		return engine.JobResult{}, err
	}
	return engine.JobResultOf(call.OutcomeOf(result, nil))
}

func (o *outputsTab) again(row outputRow) effect {
	if row.Model == "" {
		return o.run(row, tools.Changes{}, nil)
	}
	return o.quote(row, tools.Changes{}, nil)
}

// quote prices a rerun and asks before it spends. A refusal goes back to the form, if there is one.
func (o *outputsTab) quote(row outputRow, changes tools.Changes, from *form) effect {
	changes.ConfirmPaid = true // the question below is that consent
	trial := changes
	trial.DryRun = true
	return effect{cmd: o.start(func(ctx context.Context) tea.Msg {
		priced, err := o.rerun(ctx, row, trial, nil)
		if err == nil && priced.Refusal != nil {
			err = priced.Refusal
		}
		return reply(func() effect {
			switch {
			case from == nil && err != nil:
				return effect{cmd: func() tea.Msg { return outcome{err: err} }}
			case from == nil:
			case err != nil, from.closed():
				from.busy, from.err = false, err
				return effect{}
			default:
				from.close()
			}
			price := "has no known price"
			if priced.Estimate != nil {
				price = "costs up to " + priced.Estimate.String()
			}
			question := fmt.Sprintf("With %s, this %s. The result is saved as a new file.", sanitize(priced.Model), price)
			return effect{open: confirm("Make it again?", question, "Spend", func() effect { return o.run(row, changes, priced.Estimate) })}
		})
	})}
}

func (o *outputsTab) run(row outputRow, changes tools.Changes, agreed *usage.Money) effect {
	running := o.do(func(ctx context.Context) (string, error) {
		result, err := o.rerun(ctx, row, changes, agreed)
		switch saved := result.Files(); {
		case len(result.Failed) > 0:
			return "", fmt.Errorf("%s saved, and %d failed: %w", plural(len(saved), "file"), len(result.Failed), result.Failed[0].Error)
		case len(saved) == 1:
			return "Saved " + saved[0].Path, err
		default:
			return "Saved " + plural(len(saved), "file"), err
		}
	})
	return effect{cmd: tea.Sequence(func() tea.Msg { return outcome{message: "Making " + row.name() + " again…"} }, running.cmd)}
}

// editAndRun asks what to change first.
func (o *outputsTab) editAndRun(row outputRow) effect {
	return effect{cmd: o.start(func(ctx context.Context) tea.Msg {
		entry, err := o.Engine.History().Entry(ctx, row.Entry)
		if err != nil {
			return outcome{err: err}
		}
		return reply(func() effect { return effect{open: o.changesForm(row, entry.Prompt)} })
	})}
}

func (o *outputsTab) changesForm(row outputRow, was string) *form {
	shown := strings.TrimSpace(sanitize(was))
	prompt := newInput().Title("Prompt").Value(new(shown))
	size := newInput().Title("Size").Placeholder("as before; or 1K, 2K, 4K")
	model := newInput().Title("Model").Placeholder(sanitize(row.Model))
	f := newForm("Make "+row.name()+" again", "You see the price before anything is spent.", "price it", prompt, size, model)
	f.submit = func() effect {
		changes := tools.Changes{Size: typed(size), Model: typed(model)}
		if typed(prompt) != shown { // the field has lost any line breaks
			changes.Prompt = typed(prompt)
		}
		f.busy, f.err = true, nil
		return o.quote(row, changes, f)
	}
	return f
}
