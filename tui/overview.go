package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/gemdeck/gemdeck/usage"
)

const chartDays = 14

type overviewTab struct {
	*services
	recentDays feed[recentDays]
	latest     feed[[]outputRow]
	cursor     cursor
	calls      []usage.Call
	// todayOnly narrows the spend by model and by agent.
	todayOnly bool
}

type recentDays struct{ today, days usage.Stats }

func (o *overviewTab) refresh(now today, callsChanged bool) tea.Cmd {
	follow(&o.cursor, o.calls, now.recent, func(c usage.Call) usage.CallID { return c.ID })
	o.calls = now.recent
	latest := o.latest.refresh(o.background, fromLedger(o.Engine, func(ctx context.Context, l *usage.Ledger) ([]outputRow, error) {
		newest, err := l.Outputs(ctx, 0, recentCalls)
		// A picture says more than the name of a newer recording.
		i := max(0, slices.IndexFunc(newest, func(o usage.Output) bool { return o.Width > 0 }))
		return statOutputs(newest[i:min(i+1, len(newest))]), err
	}))
	if !callsChanged {
		return latest
	}
	return tea.Batch(latest, o.recentDays.refresh(o.background, fromLedger(o.Engine, func(ctx context.Context, l *usage.Ledger) (h recentDays, err error) {
		if h.today, err = l.Days(ctx, 1, now.settings.Zone); err == nil {
			h.days, err = l.Days(ctx, chartDays, now.settings.Zone)
		}
		return h, err
	})))
}

func (o *overviewTab) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	return nil, o.cursor.move(msg, o.keys, len(o.calls))
}

func (o *overviewTab) actions(today) (list []action) {
	if len(o.calls) > 0 {
		list = append(list, action{withHelp(o.keys.enter, "details"), func() effect { return o.openCall(o.calls[o.cursor.at].ID) }})
	}
	if len(o.latest.value) > 0 {
		list = append(list, on("o", "open", func() effect { return o.openFile(o.latest.value[0].Path) }))
	}
	other := "today"
	if o.todayOnly {
		other = plural(chartDays, "day")
	}
	return append(list, on("t", other, func() effect { o.todayOnly = !o.todayOnly; return effect{} }))
}

func (o *overviewTab) view(f *frame) []string {
	w, h := f.room.w, f.room.h
	top, bottom := 6, 5
	switch {
	case h >= 48:
		top, bottom = 11, 10
	case h >= 30:
		top, bottom = 9, 7
	case h < 18:
		bottom = 0
	}
	middle := h - top - bottom
	right := max(2, w/35)*chartDays + 3 // whole cells for each day
	picture := min(right, max(24, w-56), 4*middle)
	if w < 100 {
		picture = w * 3 / 10
	}
	lines := slices.Concat(
		joinColumns(budgetPanel(f, size{w - right, top}), o.daysPanel(f, size{right, top})),
		joinColumns(o.livePanel(f, size{w - picture, middle}), o.latestPanel(f, size{picture, middle})),
	)
	stats, period := o.recentDays.value.days, plural(chartDays, "day")
	if o.todayOnly {
		stats, period = o.recentDays.value.today, "today"
	}
	half := (w - picture) / 2
	return append(lines, joinColumns(
		spendPanel(f, "By model", period, stats.ByModel, size{w - picture - half, bottom}),
		spendPanel(f, "By agent", period, stats.ByClient, size{half, bottom}),
		agentsPanel(f, size{picture, bottom}),
	)...)
}

func budgetPanel(f *frame, s size) []string {
	room, standing, limit := s.inner(), f.standing, f.settings.DailyLimit()
	p := panel{title: "Today", note: f.muted.paint(f.settings.Zone.String())}
	if f.ledgerErr != nil {
		p.body = f.empty(room, f.bad.paint("Today's spending is unknown"), "")
		return f.panel(p, s)
	}
	headline := f.strong.paint(standing.Spent.String()) + f.muted.paint(" spent")
	gauge := f.muted.paint("No daily budget. Press b to set one.")
	left, runsOut := "no limit", "never"
	if limit != nil {
		used := standing.Spent + standing.Held
		headline = f.strong.paint(standing.Spent.String()) + f.muted.paint(" spent of ") + limit.String()
		if *limit > 0 {
			headline = justify(headline, f.level(used, *limit).paint(fmt.Sprintf("%.0f%%", 100*float64(standing.Spent)/float64(*limit))), room.w)
		}
		gauge = f.gauge(standing.Spent, standing.Held, *limit, room.w)
		left, runsOut = f.level(used, *limit).paint(standing.Left(*limit).String()), "not today"
		if standing.Spent >= *limit {
			runsOut = f.bad.paint("used up")
		} else if at, ok := standing.RunsOut(*limit, f.perHour, f.now); ok {
			runsOut = f.warn.paint(at.Format("at 15:04"))
		}
	}
	if f.settings.Paused {
		runsOut = f.warn.paint("paused")
	}
	untilReset := standing.ResetsAt.Sub(f.now)
	labels, values := f.tiles(room.w,
		fact{"Held", standing.Held.String()}, fact{"Left", left}, fact{"Burn", f.perHour.String() + "/h"},
		fact{"Runs out", runsOut}, fact{"Resets in", fmt.Sprintf("%dh %02dm", untilReset/time.Hour, untilReset%time.Hour/time.Minute)})
	p.body = []string{headline, gauge, labels, values}
	if room.h > 5 {
		p.body = append(make([]string, (room.h-5)/2), headline, gauge, "", labels, values)
	}
	return f.panel(p, s)
}

// tiles spreads values under their labels across the width.
func (t *theme) tiles(width int, facts ...fact) (labels, values string) {
	widths, spare := make([]int, len(facts)), width
	for i, f := range facts {
		widths[i] = max(ansi.StringWidth(f.label), ansi.StringWidth(f.value))
		spare -= widths[i]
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

func (o *overviewTab) daysPanel(f *frame, s size) []string {
	room, stats := s.inner(), o.recentDays.value.days
	p := panel{title: "Last " + plural(chartDays, "day")}
	if stats.Total.Calls == 0 {
		p.body = f.emptyList(room, o.recentDays.progress, "No spending yet", "Each day gets a bar here.")
		return f.panel(p, s)
	}
	pitch := (room.w + 1) / chartDays
	costs := make([]usage.Money, len(stats.ByDay))
	var axis strings.Builder
	for i, day := range stats.ByDay {
		costs[i] = day.Cost
		date, _ := time.Parse(time.DateOnly, day.Name)
		label := date.Format("Mon")[:max(1, min(pitch-1, 3))]
		axis.WriteString(fit(label, pitch))
	}
	margin := spaces((room.w + 1 - pitch*chartDays) / 2)
	for _, line := range append(f.columns(costs, pitch, room.h-1), f.muted.paint(ansi.Truncate(axis.String(), room.w-len(margin), ""))) {
		p.body = append(p.body, margin+line)
	}
	p.note, p.footnote = f.money.paint(stats.Total.Amount()), f.muted.paint("peak "+slices.Max(costs).String())
	if stats.Saved > 0 {
		p.footnote = f.good.paint("economy saved " + stats.Saved.String())
	}
	return f.panel(p, s)
}

func (o *overviewTab) livePanel(f *frame, s size) []string {
	room, p := s.inner(), panel{title: "Live", focused: true}
	if len(o.calls) == 0 {
		p.body = f.emptyList(room, progress{true, f.ledgerErr}, "No calls yet",
			"Ask your agent for a picture; `gemdeck setup` connects one. Calls from every gemdeck process appear here.")
		return f.panel(p, s)
	}
	if running := len(slices.DeleteFunc(slices.Clone(o.calls), func(c usage.Call) bool { return !c.State.Open() })); running > 0 {
		p.note = f.accent.paint(count(running) + " running")
	}
	g := newGrid(room.w,
		column{width: 1}, column{width: 8, optional: 1}, column{width: 11, most: 11}, column{width: 15, most: 16},
		column{width: 15, most: 20, optional: 2}, column{width: 7, right: true, optional: 3}, column{width: 8, right: true})
	p.body = o.cursor.rows(f.theme, room, len(o.calls), func(i int) string {
		c := o.calls[i]
		model := f.muted.paint(shortModel(c.Model))
		if c.ErrorCode != "" {
			model = f.status(c)
		}
		return g.row(f.stateIcon(c), f.muted.paint(f.shortTime(c.At)), nameOrDash(c.Client), nameOrDash(c.Tool), model, f.muted.paint(f.took(c)), f.cost(c))
	})
	return f.panel(p, s)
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
	return f.panel(p, s)
}

func spendPanel(f *frame, title, period string, totals []usage.Totals, s size) []string {
	room, p := s.inner(), panel{title: title, note: f.muted.paint(period)}
	if len(totals) == 0 {
		p.body = centre([]string{f.muted.paint("Nothing spent")}, room)
		return f.panel(p, s)
	}
	if hidden := len(totals) - room.h; hidden > 0 {
		totals, p.footnote = totals[:room.h], f.muted.paint(count(hidden)+" more")
	}
	nameWidth, costWidth := 1, 1
	amount := func(t usage.Totals) string {
		if t.Priced() && t.Unpriced > 0 {
			return t.Cost.String() + "+"
		}
		return t.Amount()
	}
	for _, t := range totals {
		nameWidth, costWidth = max(nameWidth, ansi.StringWidth(shortModel(t.Name))), max(costWidth, len(amount(t)))
	}
	nameWidth = max(1, min(nameWidth, room.w-costWidth-columnGap))
	g := newGrid(room.w, column{width: nameWidth}, column{width: 4, most: room.w, optional: 1}, column{width: costWidth, right: true})
	if g[1].width == 0 {
		g[0].width = max(1, room.w-costWidth-columnGap)
	}
	for _, t := range totals {
		name := nameOrDash(t.Name)
		if title == "By model" {
			name = shortModel(name)
		}
		p.body = append(p.body, g.row(name, f.bar(t.Cost, totals[0].Cost, g[1].width), f.money.paint(amount(t))))
	}
	return f.panel(p, s)
}

func agentsPanel(f *frame, s size) []string {
	room, p := s.inner(), panel{title: "Connected"}
	if len(f.agents) == 0 {
		p.body = f.empty(room, "No agents", "Start one; `gemdeck setup` connects it.")
	}
	if hidden := len(f.agents) - room.h; hidden > 0 {
		p.footnote = f.muted.paint(count(hidden) + " more")
	}
	for _, agent := range f.agents {
		name, limit, color := f.good.paint("● ")+nameOrDash(agent.Client), "no limit", f.muted
		if agent.Limit != nil {
			limit = agent.Limit.String() + "/day"
		}
		transport := f.muted.paint(sanitize(agent.Transport))
		shortest := transport
		// An agent's server can be held to another limit, by its own environment.
		if none := new(usage.Money(-1)); *cmp.Or(agent.Limit, none) != *cmp.Or(f.settings.DailyLimit(), none) {
			color, shortest = f.warn, f.warn.paint(limit)
		}
		about := firstThatFits(room.w-ansi.StringWidth(name)-1, transport+"  "+color.paint(limit), shortest)
		if agent.Seen.Before(f.limitSince) {
			about = transport
		}
		p.body = append(p.body, justify(name, about, room.w))
	}
	return f.panel(p, s)
}
