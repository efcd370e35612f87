package web

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gemdeck/gemdeck/usage"
)

const recentCalls = 12

// spans are the numbers of days that the page can cover.
func spans() []int { return []int{7, 30, 90} }

// page is everything the view shows.
type page struct {
	Budget
	usage.Standing
	Today    usage.Totals
	BurnRate usage.Money
	RunsOut  time.Time // zero if the limit outlasts the day
	Agents   int64

	Days   int
	Stats  usage.Stats
	Chart  chart
	Groups []group
	Calls  []usage.Call
}

// A group is spending split one way, dearest first.
type group struct {
	Title string
	Rows  []usage.Totals
}

func load(ctx context.Context, ledger *usage.Ledger, budget Budget, days int) (p page, err error) {
	p.Budget, p.Days = budget, days
	p.Zone = cmp.Or(p.Zone, time.UTC)
	if p.Standing, err = ledger.Standing(ctx, p.Zone); err != nil {
		return p, err
	}
	if p.BurnRate, err = ledger.BurnRate(ctx); err != nil {
		return p, err
	}
	if p.Stats, err = ledger.Days(ctx, days, p.Zone); err != nil {
		return p, err
	}
	if p.Calls, err = ledger.Recent(ctx, recentCalls); err != nil {
		return p, err
	}
	agents, err := ledger.Agents(ctx)
	p.Agents = int64(len(agents))
	p.Today = p.Stats.ByDay[days-1]
	if p.Limit != nil && !p.Paused && p.Left(*p.Limit) > 0 {
		p.RunsOut, _ = p.Standing.RunsOut(*p.Limit, p.BurnRate, time.Now())
	}
	p.Chart = drawChart(p.Stats.ByDay, p.Limit)
	p.Groups = []group{{"Model", p.Stats.ByModel}, {"Backend", p.Stats.ByBackend}, {"Agent", p.Stats.ByClient}, {"Tool", p.Stats.ByTool}}
	return p, err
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

// share is part of whole, as a percentage up to 100.
func share(part, whole usage.Money) percent {
	if whole <= 0 {
		return 0
	}
	return percent(min(100*float64(part)/float64(whole), 100))
}

// A percent is an SVG length. Drawing in percentages lets a chart stretch while its text does not.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }
