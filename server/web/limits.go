package web

import (
	"context"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/gemdeck/gemdeck/usage"
)

// A gauge is where one limit stands.
type gauge struct {
	usage.Gauge
	// Clients are the connected agents whose servers have it from a variable.
	Clients []string
}

// loadGauges returns those of the owner's limits, in order, and then of any that only some agents' servers see.
func loadGauges(ctx context.Context, ledger *usage.Ledger, budget Budget, agents []usage.Agent) ([]gauge, error) {
	limits, clients := slices.Clone(budget.Limits), map[usage.Limit][]string{}
	for _, agent := range agents {
		if agent.Limit == nil {
			continue
		}
		limit := usage.Limit{Period: usage.Day, Amount: *agent.Limit, Source: agent.LimitSource}
		if limit.Variable() == "" || slices.Contains(clients[limit], agent.Client) {
			continue
		}
		if clients[limit] = append(clients[limit], agent.Client); !slices.Contains(limits, limit) {
			limits = append(limits, limit)
		}
	}
	standings, err := ledger.Gauges(ctx, limits, budget.Zone)
	gauges := make([]gauge, len(standings))
	for i, standing := range standings {
		gauges[i] = gauge{standing, clients[standing.Limit]}
	}
	return gauges, err
}

// tighterThanDaily returns the limits on all spending that leave less than the day's seems to.
func (p page) tighterThanDaily() []gauge {
	return slices.DeleteFunc(slices.Clone(p.Gauges), func(other gauge) bool {
		return other.Scope != usage.Scope{} || p.Daily != nil && other.Free >= p.Daily.Free
	})
}

// notices say which calls do not go ahead until the owner acts.
func (p page) notices() g.Node {
	notice := func(text ...g.Node) g.Node { return h.P(h.Class("notice"), g.Group(text)) }
	return g.Group{
		g.If(p.Problem != nil, notice(g.Textf("Paid calls are refused until this is corrected: %v", p.Problem))),
		g.Map(p.Pauses, func(s usage.Scope) g.Node {
			return notice(g.Text("Spending is paused for "), name(s.String()), g.Text(", so paid calls are refused. To resume, run "),
				h.Code(name("gemdeck budget resume"+s.Flag())))
		}),
		g.Map(p.Gauges, func(l gauge) g.Node {
			return g.If(l.Amount == 0, notice(g.Text("Paid calls are refused by "), l.sentence(), g.Text(".")))
		}),
		g.Map(p.Approvals, func(job usage.Job) g.Node {
			return h.P(h.Class("notice waiting"), name(job.Question()), g.Text(" Answer in the dashboard, or run "), h.Code(g.Text("gemdeck jobs approve "+job.ID)))
		}),
	}
}

func (p page) limits() g.Node {
	switch {
	case len(p.Gauges) > 0:
		return h.Ul(h.Class("limits"), g.Map(p.Gauges, func(l gauge) g.Node { return l.view(slices.Contains(p.Pauses, l.Scope)) }))
	case p.Problem != nil:
		return h.P(g.Text("They cannot be read."))
	}
	return h.P(prose("None. Set one with `gemdeck budget set 5`."))
}

func (l gauge) view(paused bool) g.Node {
	whose := g.Text("All spending")
	if l.Scope != (usage.Scope{}) {
		whose = g.Group{h.Span(h.Class("quiet"), g.Text(l.Kind()+" ")), name(l.Project + l.Agent)}
	}
	return h.Li(
		h.H3(whose, g.Text(" "), g.If(paused, badge("bad", "paused"))),
		h.P(h.B(g.Text(l.Spent.String())), g.Textf(" of %v a %s", l.Amount, l.Period)),
		l.bar(), l.balance(),
		h.P(g.Text("Set by "), name(l.Source), l.clients(), g.Text("."),
			g.If(l.Variable() != "", prose(" All spending counts towards it, whoever spends, and `gemdeck budget set` cannot lift it."))),
	)
}

func (l gauge) clients() g.Node {
	return g.If(len(l.Clients) > 0, g.Group{g.Text(" for "), name(strings.Join(l.Clients, ", "))})
}

// sentence names the limit within one, with its source if that is not the usual one.
func (l gauge) sentence() g.Node {
	return g.Group{name(l.String()), g.If(l.Variable() != "", g.Group{g.Text(" set by "), name(l.Source), l.clients()})}
}

func (l gauge) warning() g.Node {
	return h.P(g.If(l.NearlySpent(), h.Class("warning")), g.Textf("%v left of ", l.Free), l.sentence())
}

func (l gauge) bar() g.Node {
	class, spent := "gauge", share(l.Spent, l.Amount)
	if l.NearlySpent() || l.Free == 0 {
		class += " tight"
	}
	if l.Amount == 0 {
		spent = 100
	}
	return h.SVG(h.Class(class), h.Aria("hidden", "true"), strip(share(l.Spent+l.Held, l.Amount), h.Class("held")), strip(spent))
}

func (l gauge) balance() g.Node {
	if l.Amount == 0 {
		return h.P(g.Text("A limit of $0 refuses every paid call"))
	}
	layout := "at 15:04"
	if l.Period == usage.Month {
		layout = "on Jan 2"
	}
	return h.P(g.Textf("%v left · %v held · resets %s", l.Free, l.Held, l.ResetsAt.Format(layout)))
}
