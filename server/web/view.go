package web

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/gemdeck/gemdeck/usage"
)

// The page is built from components because html/template calls methods by name, which
// makes the linker keep every exported method: a sixth of the binary, and of each server's memory.

const gem = "M4 2h8l4 5-8 8-8-8z"

func (p page) view() g.Node {
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(g.Text(p.Today.Amount()+" today · gemdeck")),
			h.Link(h.Rel("icon"), h.Href("data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E"+
				"%3Cpath d='"+gem+"' fill='%236a5ae0'/%3E%3C/svg%3E")),
			h.StyleEl(g.Raw(pageCSS)),
			h.NoScript(h.Meta(g.Attr("http-equiv", "refresh"), h.Content("10"))),
		),
		h.Body(
			h.P(h.ID("stale"), h.Class("notice"), h.Role("alert"), g.Attr("hidden")),
			p.header(),
			h.Main(
				h.Div(h.Class("notices"), p.notices()),
				h.Div(h.Class("tiles"), p.todayTile(), p.burnTile(), p.totalTile()),
				h.Section(h.H2(g.Text("Limits")), p.limits()),
				h.Section(h.H2(g.Text("Spend by day")), h.Div(h.Class("plot"), p.Chart.view()), p.Chart.figures()),
				h.Div(h.Class("groups"), g.If(p.Stats.Total.Calls > 0, g.Map(p.Groups, group.view))),
				h.Section(h.Class("calls"), h.H2(g.Text("Latest calls")), p.latestCalls()),
			),
			h.Footer(g.Text("Costs are estimates at paid-tier rates. Your provider's bill is the authority.")),
			h.Script(g.Raw(pageJS)),
		),
	))
}

func (p page) header() g.Node {
	return h.Header(
		h.H1(h.SVG(g.Attr("viewBox", "0 0 16 16"), h.Aria("hidden", "true"), g.El("path", g.Attr("d", gem))),
			g.Text("gemdeck "), h.Span(g.Text("usage"))),
		h.Nav(h.Aria("label", "Period"), g.Map(spans(), func(days int) g.Node {
			return h.A(h.Href(fmt.Sprint("/?days=", days)), g.If(days == p.Days, h.Aria("current", "page")), g.Textf("%d days", days))
		})),
	)
}

func (p page) todayTile() g.Node {
	limit, details := "with no daily limit", h.P(g.Textf("%v held", p.Held))
	switch {
	case p.Problem != nil:
		limit = "of a limit that cannot be read"
	case p.Daily != nil:
		limit, details = "of "+p.Daily.Amount.String(), g.Group{p.Daily.bar(), p.Daily.balance()}
	}
	return h.Section(h.Class("today"),
		h.H2(g.Textf("Today · %s ", p.Stats.Timezone), g.If(p.refusesEveryone(), badge("bad", "paid calls are refused"))),
		figure("today", p.Today.Amount(), limit),
		details,
		g.Map(p.tighterThanDaily(), gauge.warning),
	)
}

func (p page) burnTile() g.Node {
	agents := "No agent"
	if len(p.Agents) > 0 {
		agents = counted(int64(len(p.Agents)), "agent")
	}
	return h.Section(
		h.H2(g.Text("Burn rate")),
		figure("burn", p.BurnRate.String(), "an hour"),
		g.If(!p.RunsOut.IsZero(), h.P(h.Class("warning"), g.Text("Runs out at "+p.RunsOut.Format("15:04")))),
		h.P(g.Text(agents+" connected")),
	)
}

func (p page) totalTile() g.Node {
	total, amount := p.Stats.Total, "unpriced"
	if total.Priced() {
		amount = total.Cost.String()
	}
	also := func(n int64, kind string) g.Node { return g.If(n > 0, g.Textf(" · %s %s", humanize.Comma(n), kind)) }
	return h.Section(
		h.H2(g.Textf("Last %d days", p.Days)),
		figure("total", amount, ""),
		g.If(total.Unknown > 0, h.P(g.Textf("Includes %v for %s", total.UnknownCost, counted(total.Unknown, "unanswered call")))),
		g.If(p.Stats.Saved > 0, h.P(g.Textf("Economy saved %v", p.Stats.Saved))),
		h.P(g.Text(counted(total.Calls, "call")), also(total.Failed, "failed"), also(total.Unpriced, "unpriced")),
	)
}

func (s group) view() g.Node {
	return h.Section(table([]string{s.Title}, []string{"Calls", "Cost"}, g.Map(s.Rows, func(row usage.Totals) g.Node {
		return h.Tr(
			h.Td(h.Class("name"), name(row.Name),
				h.SVG(h.Class("share"), h.Aria("hidden", "true"), strip(share(row.Cost, s.Rows[0].Cost), g.Attr("rx", "2")))),
			cell("number quiet", humanize.Comma(row.Calls)), cell("number", row.Amount()),
		)
	})))
}

func figure(id, amount, words string) g.Node {
	return h.P(h.Class("figure"), h.B(h.ID(id), g.Text(amount)), g.Text(" "+words))
}

// table has columns of words, then columns of numbers.
func table(words, numbers []string, rows g.Node) g.Node {
	return h.Table(
		h.THead(h.Tr(
			g.Map(words, func(title string) g.Node { return h.Th(g.Text(title)) }),
			g.Map(numbers, func(title string) g.Node { return h.Th(h.Class("number"), g.Text(title)) }),
		)),
		h.TBody(rows),
	)
}

func cell(class, text string) g.Node { return h.Td(h.Class(class), g.Text(text)) }

// name keeps a client's or a model's text from changing the direction of its neighbours.
// It is never cut short: a long path breaks after a slash.
func name(text string) g.Node {
	return g.El("bdi", g.Map(strings.SplitAfter(cmp.Or(text, usage.NotRecorded), "/"), func(part string) g.Node {
		return g.Group{g.Text(part), g.If(strings.HasSuffix(part, "/"), h.Wbr())}
	}))
}

// prose shows one of gemdeck's own sentences, in which commands stand between backticks.
func prose(text string) g.Node {
	var nodes g.Group
	for i, part := range strings.Split(text, "`") {
		if i%2 == 1 {
			nodes = append(nodes, h.Code(g.Text(part)))
		} else {
			nodes = append(nodes, g.Text(part))
		}
	}
	return nodes
}

func badge(tone, text string) g.Node { return h.Span(h.Class("state "+tone), g.Text(text)) }

func counted(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}
