package web

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/gemdeck/gemdeck/usage"
)

func (p page) latestCalls() g.Node {
	if len(p.Calls) == 0 {
		return h.P(prose("No calls yet. Ask your agent for a picture, or run `gemdeck generate \"a lighthouse at dusk\"`."))
	}
	var rows g.Group
	var explained usage.Explanation
	for _, c := range p.Calls {
		rows = append(rows, h.Tr(h.Class("call"),
			cell("time quiet", p.when(c)),
			h.Td(name(c.Client), g.If(c.Project != "", h.Span(h.Class("quiet"), g.Text(" in "), name(p.shortProject(c.Project))))),
			h.Td(h.Class("id"), name(c.Tool)), h.Td(h.Class("id"), name(c.Model)), h.Td(h.Class("outcome"), outcome(c)),
			cell("number quiet took", took(c)), cell("number cost", c.Amount()),
		))
		why := c.Explain()
		if why.Cause != "" && why != explained { // once is enough for a run of the same failure
			rows = append(rows, h.Tr(h.Class("cause"), h.Td(h.ColSpan("7"), prose(why.Cause+" "+why.Next))))
		}
		explained = why
	}
	return table([]string{"Time", "Agent", "Tool", "Model", "Outcome"}, []string{"Took", "Cost"}, rows)
}

// shortProject is a project's last folder, or its whole path if another project in view ends alike.
func (p page) shortProject(path string) string {
	short := filepath.Base(path)
	clashes := func(other string) bool { return other != path && filepath.Base(other) == short }
	if slices.ContainsFunc(p.Stats.ByProject, func(t usage.Totals) bool { return clashes(t.Name) }) ||
		slices.ContainsFunc(p.Calls, func(c usage.Call) bool { return clashes(c.Project) }) {
		return path
	}
	return short
}

// outcome says how a call went. One that was billed can still have failed.
func outcome(c usage.Call) g.Node {
	label := c.Explain().Label
	switch {
	case c.State == usage.Held:
		return badge("open", "starting")
	case c.State == usage.Sent:
		return badge("open", "running")
	case c.State == usage.Queued:
		return badge("open", "in a batch")
	case c.Failed(), c.State == usage.Released, c.State == usage.Refused:
		return badge("bad", cmp.Or(label, "failed"))
	case c.State == usage.Unknown:
		return badge("doubt", "cost unknown")
	}
	return badge("good", "done")
}

// when gives the time of a call, with its date unless that is today.
func (p page) when(c usage.Call) string {
	at := c.At.In(p.Zone)
	if at.Format(time.DateOnly) == p.Today.Name {
		return at.Format(time.TimeOnly)
	}
	return at.Format("Jan 2 15:04")
}

// took gives the duration of a call, if anybody saw it end.
func took(c usage.Call) string {
	if c.Duration == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f s", c.Duration.Seconds())
}
