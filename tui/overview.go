package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/usage"
)

const chartDays = 14

// A pane is a panel of the Overview that can take the focus.
type pane int

// The panes, in the order in which the focus goes round.
const (
	livePane pane = iota
	projectsPane
	agentsPane
	modelsPane
	connectedPane
	daysPane
	paneCount
)

type overviewTab struct {
	*services
	spending feed[recentDays]
	latest   feed[[]outputRow]
	now      today
	focus    pane
	cursors  [paneCount]cursor
	// hidden are the panes that the last frame had no room for.
	hidden []pane
	// fortnight widens the spend by project, agent and model from today to the chart's days.
	fortnight bool
}

type recentDays struct{ today, days usage.Stats }

func newOverview(s *services) *overviewTab {
	o := &overviewTab{services: s}
	o.spending.onValue = func(previous recentDays) effect {
		for _, p := range []pane{projectsPane, agentsPane, modelsPane} {
			keep := pick(p == o.focus, followAlways[usage.Totals, string], follow)
			keep(&o.cursors[p], o.totalsIn(previous, p), o.totals(p), func(t usage.Totals) string { return t.Name })
		}
		return effect{}
	}
	return o
}

func (o *overviewTab) refresh(now today, callsChanged bool) tea.Cmd {
	follow(&o.cursors[livePane], o.now.recent, now.recent, func(r usage.Row) usage.CallID { return r.ID })
	followAlways(&o.cursors[connectedPane], o.now.agents, now.agents, func(a usage.Agent) string { return a.ID })
	o.now = now
	latest := o.latest.refresh(o.background, fromLedger(o.Engine, func(ctx context.Context, l *usage.Ledger) ([]outputRow, error) {
		newest, err := l.Outputs(ctx, 0, recentCalls)
		// A picture says more than the name of a newer recording.
		i := max(0, slices.IndexFunc(newest, func(o usage.Output) bool { return o.Width > 0 }))
		return statOutputs(newest[i:min(i+1, len(newest))]), err
	}))
	if !callsChanged {
		return latest
	}
	return tea.Batch(latest, o.spending.refresh(o.background, fromLedger(o.Engine, func(ctx context.Context, l *usage.Ledger) (r recentDays, err error) {
		if r.today, err = l.Days(ctx, 1, now.settings.Zone); err == nil {
			r.days, err = l.Days(ctx, chartDays, now.settings.Zone)
		}
		return r, err
	})))
}

func (o *overviewTab) totals(p pane) []usage.Totals { return o.totalsIn(o.spending.value, p) }

// totalsIn returns the rows of a pane that shows spending. Days count back from today.
func (o *overviewTab) totalsIn(r recentDays, p pane) []usage.Totals {
	stats := pick(o.fortnight, r.days, r.today)
	switch p {
	case projectsPane:
		return stats.ByProject
	case agentsPane:
		return stats.ByClient
	case modelsPane:
		return stats.ByModel
	case daysPane:
		days := slices.Clone(r.days.ByDay)
		slices.Reverse(days)
		return days
	}
	return nil
}

func (o *overviewTab) length(p pane) int {
	switch p {
	case livePane:
		return len(o.now.recent)
	case connectedPane:
		return len(o.now.agents)
	}
	return len(o.totals(p))
}

// selected is the row under the focused pane's cursor, or -1.
func (o *overviewTab) selected() int { return min(o.cursors[o.focus].at, o.length(o.focus)-1) }

func (o *overviewTab) selectedScope() usage.Scope {
	switch i := o.selected(); {
	case i < 0:
	case o.focus == connectedPane:
		return usage.AgentScope(o.now.agents[i].Client)
	case o.focus == projectsPane, o.focus == agentsPane:
		return scopeOf(o.focus, o.totals(o.focus)[i].Name)
	}
	return usage.Scope{}
}

// scopeOf is the project or agent that a row of totals names. It is zero for the row of those without a name.
func scopeOf(p pane, name string) usage.Scope {
	switch {
	case name == usage.NoProject || name == usage.NotRecorded:
		return usage.Scope{}
	case p == projectsPane:
		return usage.Scope{Project: name}
	}
	return usage.AgentScope(name)
}

func (o *overviewTab) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	if o.focus == daysPane { // its rows run from right to left
		if arrow, ok := map[string]rune{"left": tea.KeyDown, "h": tea.KeyDown, "right": tea.KeyUp, "l": tea.KeyUp}[msg.String()]; ok {
			msg = tea.KeyPressMsg{Code: arrow}
		}
	}
	return nil, o.cursors[o.focus].move(msg, o.keys, o.length(o.focus))
}

func (o *overviewTab) moveFocus(by pane) func() effect {
	return func() effect {
		for ok := false; !ok; ok = !slices.Contains(o.hidden, o.focus) {
			o.focus = (o.focus + by + paneCount) % paneCount
		}
		return effect{}
	}
}

func (o *overviewTab) period() string { return pick(o.fortnight, plural(chartDays, "day"), "today") }

func (o *overviewTab) actions(today) []action {
	list := append(o.paneActions(),
		action{bind("space", "panels", "space", "]"), o.moveFocus(1)}, action{bind("", "", "["), o.moveFocus(-1)})
	if o.focus != livePane {
		return append(list, action{withoutHelp(o.keys.back), func() effect { o.focus = livePane; return effect{} }}, o.periodAction(o.focus != daysPane))
	}
	if len(o.latest.value) > 0 {
		list = append(list, on("o", "open", func() effect { return o.openFile(o.latest.value[0].Path) }))
	}
	return append(list, o.periodAction(false))
}

func (o *overviewTab) periodAction(listed bool) action {
	a := on("t", pick(o.fortnight, "today", plural(chartDays, "day")), toggle(&o.fortnight))
	if !listed {
		a.Binding = withoutHelp(a.Binding)
	}
	return a
}

// paneActions work on the row under the cursor.
func (o *overviewTab) paneActions() []action {
	calls := func(scope usage.Scope, filter string) []action {
		return []action{{withHelp(o.keys.enter, "calls"), func() effect { return showCalls(scope, filter) }}}
	}
	switch i, scope := o.selected(), o.selectedScope(); {
	case i < 0:
	case o.focus == livePane:
		return o.callActions(o.now.recent[i])
	case o.focus == connectedPane:
		return []action{{withHelp(o.keys.enter, "details"), func() effect { return effect{open: agentDialog(o.now.agents[i])} }}}
	case o.focus == daysPane:
		return calls(scope, o.totals(daysPane)[i].Name)
	case o.focus == modelsPane:
		return calls(scope, o.totals(modelsPane)[i].Name+" "+o.period())
	case scope != usage.Scope{}:
		return calls(scope, o.period())
	}
	return nil
}

func (o *overviewTab) view(f *frame) []string {
	w, h := f.room.w, f.room.h
	top, bottom := 6, 5
	switch {
	case h >= 44:
		top, bottom = 12, 9
	case h >= 30:
		top, bottom = 9, 7
	case h < 17:
		bottom = 0
	}
	small := []pane{projectsPane, agentsPane, modelsPane, connectedPane}
	switch o.hidden = nil; {
	case bottom == 0:
		o.hidden = small
	case w < 110:
		o.hidden = []pane{modelsPane}
	}
	if slices.Contains(o.hidden, o.focus) {
		o.focus = livePane
	}

	middle := h - top - bottom
	right := max(2, w/35)*chartDays + 3 // whole cells for each day
	picture := min(right, max(22, w-58), 4*middle)
	if w < 110 {
		picture = (w - 36) / 2
	}
	lines := joinColumns(budgetPanel(f, size{w - right, top}), o.pane(f, daysPane, size{right, top}))
	if w < 76 {
		lines = append(lines, o.pane(f, livePane, size{w, middle})...)
	} else {
		lines = append(lines, joinColumns(o.pane(f, livePane, size{w - picture, middle}), o.latestPanel(f, size{picture, middle}))...)
	}
	var row [][]string
	shown := slices.DeleteFunc(slices.Clone(small), func(p pane) bool { return slices.Contains(o.hidden, p) })
	for i, p := range shown {
		row = append(row, o.pane(f, p, size{w*(i+1)/len(shown) - w*i/len(shown), bottom}))
	}
	if len(row) == 0 {
		return lines
	}
	return append(lines, joinColumns(row...)...)
}

// pane draws a panel that can take the focus, which a click gives it.
func (o *overviewTab) pane(f *frame, p pane, s size) []string {
	var content panel
	c := &o.cursors[p]
	c.idle, c.onClick = p != o.focus, func() { o.focus = p }
	switch p {
	case livePane:
		content = o.livePanel(f, s.inner())
	case daysPane:
		content = o.daysPanel(f, s.inner())
	case connectedPane:
		content = o.connectedPanel(f, s.inner())
	default:
		content = o.spendPanel(f, p, s.inner())
	}
	content.focused = p == o.focus
	if more := o.length(p) - c.top - s.inner().h; more > 0 && p != livePane && p != daysPane {
		content.footnote = f.muted.paint(count(more) + " more")
	}
	return f.clickableBlock(f.panel(content, s), func() effect { o.focus = p; return effect{} })
}
