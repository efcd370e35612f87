package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
	Today     usage.Totals
	Gauges    []gauge
	Daily     *gauge // the limit on all spending, as this process sees it; nil for none
	BurnRate  usage.Money
	RunsOut   time.Time // zero if the limit outlasts the day
	Agents    []usage.Agent
	Approvals []usage.Job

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
	if err := ledger.CheckCurrent(ctx); err != nil {
		return p, err
	}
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
	if p.Agents, err = ledger.Agents(ctx); err != nil {
		return p, err
	}
	if p.Approvals, err = ledger.Approvals(ctx); err != nil {
		return p, err
	}
	if p.Gauges, err = loadGauges(ctx, ledger, p.Budget, p.Agents); err != nil {
		return p, err
	}
	var limit *usage.Money
	if i := slices.IndexFunc(p.Limits, usage.Limit.IsOverallDaily); i >= 0 {
		p.Daily, limit = &p.Gauges[i], &p.Gauges[i].Amount
		if !p.refusesEveryone() && p.Daily.Free > 0 {
			p.RunsOut, _ = p.Daily.RunsOut(*limit, p.BurnRate, ledger.Now())
		}
	}
	p.Today, p.Chart = p.Stats.ByDay[days-1], drawChart(p.Stats.ByDay, limit)
	p.Groups = []group{
		{"Project", p.Stats.ByProject}, {"Agent", p.Stats.ByClient},
		{"Model", p.Stats.ByModel}, {"Tool", p.Stats.ByTool}, {"Backend", p.Stats.ByBackend},
	}
	return p, nil
}

// refusesEveryone reports whether the settings stop every paid call, whatever has been spent.
func (p page) refusesEveryone() bool {
	return p.Problem != nil || slices.Contains(p.Pauses, usage.Scope{}) ||
		slices.ContainsFunc(p.Limits, func(l usage.Limit) bool { return l.Scope == usage.Scope{} && l.Amount == 0 })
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
