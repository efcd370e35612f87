package tui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/gemdeck/gemdeck/usage"
)

func budgetPanel(f *frame, s size) []string {
	room, standing, limit := s.inner(), f.standing, f.limit(usage.Scope{}, usage.Day)
	p := panel{title: "Today", note: f.muted.paint(f.settings.Zone.String())}
	if f.ledgerErr != nil {
		p.body = f.empty(room, f.bad.paint("Today's spending is unknown"), "")
		return f.panel(p, s)
	}
	left, runsOut := "no limit", "never"
	if limit != nil {
		left, runsOut = f.level(standing.Spent+standing.Held, limit.Amount).paint(standing.Left(limit.Amount).String()), "not today"
		if standing.Spent >= limit.Amount {
			runsOut = f.bad.paint("used up")
		} else if at, ok := standing.RunsOut(limit.Amount, f.perHour, f.now); ok {
			runsOut = f.warn.paint(at.Format("at 15:04"))
		}
	}
	if f.settings.Paused {
		runsOut = f.warn.paint("paused")
	}
	untilReset := standing.ResetsAt.Sub(f.now)
	tiles := []fact{
		{"Running", (standing.Held - standing.Queued).String()}, {"Left", left}, {"Last hour", f.perHour.String()},
		{"Runs out", runsOut}, {"Resets in", fmt.Sprintf("%dh %02dm", untilReset/time.Hour, untilReset%time.Hour/time.Minute)},
	}
	if f.month.Queued > 0 {
		tiles[len(tiles)-1] = fact{"Queued", f.month.Queued.String()}
	}
	labels, values := f.tiles(room.w, tiles...)
	day := f.spentAgainst(standing, limit, " spent", "", room.w)
	monthly := f.limit(usage.Scope{}, usage.Month)
	projected := f.projection(usage.Account{Projected: f.month.Projected(f.now), MonthLimit: monthly})
	month := f.spentAgainst(f.month, monthly, " in "+f.now.Format("January"), f.muted.paint(" · heading for ")+projected, room.w)
	switch {
	case room.h >= 9:
		p.body = slices.Concat(make([]string, (room.h-8)/2), day, []string{"", labels, values, ""}, month)
	case room.h >= 7:
		p.body = slices.Concat(day, []string{labels, values, ""}, month)
	default:
		p.body = slices.Concat(day, []string{labels, values})
		p.footnote = f.muted.paint(f.now.Format("January")+" ") + f.spentOf(f.month, monthly)
	}
	if limit != nil && limit.Variable() != "" {
		p.footnote = f.warn.paint("limit set by " + sanitize(limit.Variable()))
	}
	return f.panel(p, s)
}

// spentAgainst is a period's spending in words, over its gauge.
func (t *theme) spentAgainst(s usage.Standing, limit *usage.Limit, when, aside string, width int) []string {
	headline := t.strong.paint(s.Spent.String()) + t.muted.paint(when)
	if limit == nil {
		return []string{headline + aside, t.muted.paint("No " + pick(aside == "", "daily", "monthly") + " budget. Press b to set one.")}
	}
	var percent string
	if limit.Amount > 0 {
		percent = t.level(s.Spent+s.Held, limit.Amount).paint(fmt.Sprintf("%.0f%%", 100*float64(s.Spent)/float64(limit.Amount)))
	}
	headline += t.muted.paint(" of ") + limit.Amount.String()
	return []string{justify(firstThatFits(width-5, headline+aside, headline), percent, width), t.gauge(s.Spent, s.Held, limit.Amount, width)}
}

// tiles spreads values under their labels across the width, leaving out the last that do not fit.
func (t *theme) tiles(width int, facts ...fact) (labels, values string) {
	widths, spare := make([]int, len(facts)), width
	for i, f := range facts {
		widths[i] = max(ansi.StringWidth(f.label), ansi.StringWidth(f.value))
		spare -= widths[i]
	}
	if n := len(facts); n > 1 && spare < n-1 {
		return t.tiles(width, facts[:n-1]...)
	}
	for i, f := range facts {
		gap := ""
		if i > 0 {
			gap = spaces(max(1, spare/(len(facts)-i)))
			spare -= len(gap)
		}
		labels += gap + t.muted.paint(fit(f.label, widths[i]))
		values += gap + fit(f.value, widths[i])
	}
	return labels, values
}

func (o *overviewTab) daysPanel(f *frame, room size) panel {
	stats, c := o.spending.value.days, &o.cursors[daysPane]
	p := panel{title: "Last " + plural(chartDays, "day")}
	if stats.Total.Calls == 0 {
		p.body = f.emptyList(room, o.spending.progress, "No spending yet", "Each day gets a bar here.")
		return p
	}
	c.show(chartDays, chartDays)
	chart := dayChart{days: stats.ByDay, limit: f.settings.DailyLimit(), marked: chartDays - 1 - pick(c.idle, 0, c.at)}
	chart.onClick = func(i int) func() effect { return c.clicked(f, chartDays-1-i) }
	p.body, p.note = f.chart(chart, room), f.money.paint(stats.Total.Amount())
	var line, saved string
	if chart.limit != nil {
		line = f.warn.paint("╌") + f.muted.paint(" limit "+chart.limit.String())
	}
	if stats.Saved > 0 {
		saved = f.good.paint("economy saved " + stats.Saved.String())
	}
	peak := f.muted.paint("peak " + chart.peak().String())
	p.footnote = firstThatFits(room.w-2, joinWithDots(saved, line, peak), joinWithDots(saved, line), pick(saved != "", saved, line))
	if day := stats.ByDay[chart.marked]; !c.idle {
		p.footnote = dateOf(day).Format("Mon 2 Jan ") + f.money.paint(day.Amount())
	}
	return p
}

func (o *overviewTab) livePanel(f *frame, room size) panel {
	p, rows := panel{title: "Live"}, o.now.recent
	if len(rows) == 0 {
		p.body = f.emptyList(room, progress{true, f.ledgerErr}, "No calls yet",
			"Ask your agent for a picture; Settings connects one. Calls from every gemdeck process appear here.")
		return p
	}
	var running, queued string
	if n := len(slices.DeleteFunc(slices.Clone(rows), func(r usage.Row) bool { return !r.State.Open() })); n > 0 {
		running = f.accent.paint(count(n) + " running")
	}
	if f.month.Queued > 0 {
		queued = f.muted.paint(f.month.Queued.String() + " queued in batches")
	}
	p.note = joinWithDots(queued, running)
	g := newGrid(room.w,
		column{width: 1}, column{width: 8, optional: 1}, column{width: 11, most: 11}, column{width: 9, most: 12, optional: 3}, column{width: 14, most: 18},
		column{width: 16, most: 18, optional: 2}, column{width: 7, right: true, optional: 4}, column{width: 9, right: true})
	p.body = o.cursors[livePane].rows(f, room, len(rows), func(i int) string {
		c := rows[i]
		tool, model := nameOrDash(c.Tool), f.muted.paint(shortModel(c.Model))
		switch {
		case !c.Failed():
		case g[5].width > 0:
			model = f.status(c.Call)
		default:
			tool = f.status(c.Call)
		}
		return g.row(f.stateIcon(c.Call), f.muted.paint(f.shortTime(c.At)), nameOrDash(c.Client), f.muted.paint(f.names.project(c.Project)),
			tool, model, f.muted.paint(f.took(c.Call)), f.rowCost(c))
	})
	return p
}

func (o *overviewTab) latestPanel(f *frame, s size) []string {
	room, p := s.inner(), panel{title: "Latest picture"}
	if len(o.latest.value) == 0 {
		p.body = f.emptyList(room, o.latest.progress, "No pictures yet", "Ask an agent for one.")
		return f.panel(p, s)
	}
	latest := o.latest.value[0]
	p.body = f.picture(latest, room)
	p.footnote = f.muted.paint(firstThatFits(room.w-2, joinWithDots(latest.name(), latest.dimensions()), fitEnd(latest.name(), room.w-2)))
	return f.clickableBlock(f.panel(p, s), func() effect { return effect{visit: &visit{page: outputsPage}} })
}

func (o *overviewTab) spendPanel(f *frame, p pane, room size) panel {
	content := panel{title: "Models", note: f.muted.paint(o.period())}
	name := shortModel
	if p != modelsPane {
		content.title = pick(p == projectsPane, "Projects", "Agents")
		name = func(name string) string {
			scope, shown := scopeOf(p, name), pick(p == projectsPane, f.names.project, sanitize)(name)
			if scope != (usage.Scope{}) && f.isPaused(scope) {
				return f.warn.paint("‖ " + shown)
			}
			return shown
		}
	}
	if o.spending.loaded {
		content.body = f.spendRows(&o.cursors[p], o.totals(p), room, name)
	}
	return content
}

// spendRows draws totals as bars. Without a cursor it shows the first that fit.
func (f *frame) spendRows(c *cursor, totals []usage.Totals, room size, name func(string) string) []string {
	if len(totals) == 0 {
		return centre([]string{f.muted.paint("Nothing spent")}, room)
	}
	nameWidth, costWidth := 1, 1
	amount := func(t usage.Totals) string {
		if t.Priced() && t.Unpriced > 0 {
			return t.Cost.String() + "+"
		}
		return t.Amount()
	}
	for _, t := range totals {
		nameWidth, costWidth = max(nameWidth, ansi.StringWidth(name(t.Name))), max(costWidth, len(amount(t)))
	}
	nameWidth = max(1, min(nameWidth, room.w-costWidth-columnGap))
	g := newGrid(room.w, column{width: nameWidth}, column{width: 4, most: room.w, optional: 1}, column{width: costWidth, right: true})
	if g[1].width == 0 {
		g[0].width = max(1, room.w-costWidth-columnGap)
	}
	row := func(i int) string {
		return g.row(name(totals[i].Name), f.bar(totals[i].Cost, totals[0].Cost, g[1].width), f.money.paint(amount(totals[i])))
	}
	if c != nil {
		return c.rows(f, room, len(totals), row)
	}
	lines := make([]string, min(len(totals), room.h))
	for i := range lines {
		lines[i] = row(i)
	}
	return lines
}

func (o *overviewTab) connectedPanel(f *frame, room size) panel {
	p, agents := panel{title: "Connected"}, o.now.agents
	if len(agents) == 0 {
		p.body = f.empty(room, "No agents", "Settings connects one.")
		return p
	}
	p.body = o.cursors[connectedPane].rows(f, room, len(agents), func(i int) string {
		agent := agents[i]
		name := f.scopeIcon(usage.AgentScope(agent.Client)) + " " + nameOrDash(agent.Client)
		project, transport := f.muted.paint(f.names.project(agent.Project)), f.muted.paint(sanitize(agent.Transport))
		space := max(room.w/3, room.w-ansi.StringWidth(name)-1)
		about := ansi.Truncate(cmp.Or(project, transport), space, "…")
		if room.w >= 34 {
			about = firstThatFits(space, joinWithDots(project, transport), about)
		}
		if f.hasOwnLimit(agent) {
			limit := f.warn.paint("no limit")
			if agent.Limit != nil {
				limit = f.warn.paint("stops at " + agent.Limit.String())
			}
			about = firstThatFits(space, joinWithDots(project, limit), limit)
		}
		return justify(name, about, room.w)
	})
	return p
}

func agentDialog(agent usage.Agent) dialog {
	return newTextDialog(nameOrDash(agent.Client), func(f *frame, width int) []string {
		facts := []fact{{"Project", nameOrDash(agent.Project)}, {"Connected", f.fullTime(agent.Joined) + ", over " + sanitize(agent.Transport)}}
		for _, g := range f.gaugesCovering(agent.Project, agent.Client) {
			facts = append(facts, fact{"Left", g.Free.String() + " of " + f.names.limit(g.Limit)})
		}
		if f.hasOwnLimit(agent) {
			facts = append(facts, fact{"Other limit", f.warn.paint("It " + ownLimit(agent) + " It can only be changed there.")})
		}
		return f.facts(width, facts...)
	})
}
