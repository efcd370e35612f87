package web

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/gemdeck/gemdeck/usage"
)

// barShare is how much of its day's width a bar takes.
const barShare = 0.72

// chart is the bar chart of spending by day.
type chart struct {
	Bars  []bar
	Grid  []rule
	Limit *rule // nil when there is none, or it is so far above the bars that it would flatten them
}

type bar struct {
	usage.Totals
	X, Width, Middle, Y, Height percent
	Label                       string // "" for most days, so that labels do not collide
	Today                       bool
}

// A rule is a horizontal line at an amount.
type rule struct {
	Amount usage.Money
	Y      percent
}

func drawChart(days []usage.Totals, limit *usage.Money) chart {
	const gridLines, labels = 4, 5
	var highest usage.Money
	for _, day := range days {
		highest = max(highest, day.Cost)
	}
	showLimit := limit != nil && *limit > 0 && (*limit <= 3*highest || highest == 0)
	if showLimit {
		highest = max(highest, *limit)
	}
	step := roundStep(highest / gridLines)
	top := step * (highest/step + 1)

	var c chart
	for amount := usage.Money(0); amount <= top; amount += step {
		c.Grid = append(c.Grid, rule{amount, 100 - share(amount, top)})
	}
	if showLimit {
		c.Limit = &rule{*limit, 100 - share(*limit, top)}
	}
	slot := 100 / percent(len(days))
	for i, day := range days {
		b := bar{Totals: day, Width: slot * barShare, Middle: slot * (percent(i) + 0.5), Today: i == len(days)-1}
		if day.Cost > 0 {
			b.Height = max(share(day.Cost, top), 0.5) // a cheap day is still seen
		}
		b.X, b.Y = b.Middle-b.Width/2, 100-b.Height
		if date, err := time.Parse(time.DateOnly, day.Name); err == nil && (len(days)-1-i)%((len(days)+labels-1)/labels) == 0 {
			b.Label = date.Format("Jan 2")
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

// roundStep is the first of 1, 2, 5, 10, 20… cents that reaches atLeast.
func roundStep(atLeast usage.Money) usage.Money {
	for unit := usage.Cent; ; unit *= 10 {
		for _, step := range []usage.Money{unit, 2 * unit, 5 * unit} {
			if step >= atLeast {
				return step
			}
		}
	}
}

func (c chart) view() g.Node {
	var limit g.Node
	if c.Limit != nil {
		limit = g.El("g", h.Class("limit"), c.Limit.view("today's limit ", g.Attr("x", "4"), g.Attr("dy", "-6")))
	}
	return h.SVG(h.Role("img"), h.Aria("label", fmt.Sprintf("Spend on each of the last %d days", len(c.Bars))),
		g.Map(c.Grid, func(r rule) g.Node { return r.view("", h.Class("amount"), g.Attr("x", "-10"), g.Attr("dy", "4")) }),
		g.Map(c.Bars, bar.view),
		limit,
	)
}

// figures is the chart as a table, newest day first, for those who have no pointer.
func (c chart) figures() g.Node {
	var rows g.Group
	for _, b := range slices.Backward(c.Bars) {
		rows = append(rows, h.Tr(cell("name", b.Name), cell("number quiet", humanize.Comma(b.Calls)), cell("number", b.Amount())))
	}
	return h.Details(h.Summary(g.Text("Each day in figures")), table([]string{"Day"}, []string{"Calls", "Cost"}, rows))
}

func (r rule) view(label string, placing ...g.Node) g.Node {
	return g.Group{
		g.El("line", g.Attr("x2", "100%"), r.Y.as("y1"), r.Y.as("y2")),
		g.El("text", g.Group(placing), r.Y.as("y"), g.Text(label+r.Amount.String())),
	}
}

func (b bar) view() g.Node {
	return g.El("g", g.If(b.Today, h.Class("current")), h.TabIndex("-1"), // so that a tap selects it
		g.El("text", h.Class("reading"), g.Attr("x", "100%"), g.Attr("y", "-8"), g.Textf("%s: %s · %s", b.Name, b.Amount(), counted(b.Calls, "call"))),
		strip(b.Width/barShare, h.Class("target"), (b.Middle-b.Width/barShare/2).as("x")),
		g.El("rect", b.X.as("x"), b.Y.as("y"), b.Width.as("width"), b.Height.as("height"), g.Attr("rx", "2")),
		g.If(b.Label != "", g.El("text", h.Class("date"), b.Middle.as("x"), g.Attr("y", "100%"), g.Attr("dy", "20"), g.Text(b.Label))),
	)
}

// strip is a rectangle as high as its drawing.
func strip(width percent, attributes ...g.Node) g.Node {
	return g.El("rect", g.Group(attributes), width.as("width"), h.Height("100%"))
}

func (p percent) as(attribute string) g.Node { return g.Attr(attribute, p.String()) }
