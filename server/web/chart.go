package web

import (
	"time"

	"github.com/gemdeck/gemdeck/usage"
)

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
	const gridLines, labels, barShare = 4, 7, 0.72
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
