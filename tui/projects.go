package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

// projectsTab lists everything, each project and each agent, with their spending and limits.
type projectsTab struct {
	*services
	accounts feed[[]usage.Account]
	months   feed[months] // of the account under the cursor
	now      today
	filter   string
	rows     []usage.Account
	cursor   cursor
}

// months is what there is to invoice for one scope.
type months struct {
	usage.Scope
	this, last usage.Stats
}

const thisMonth, lastMonth = "this month", "last month"

func newProjects(s *services) *projectsTab {
	p := &projectsTab{services: s}
	p.accounts.onValue = func([]usage.Account) effect { return p.search(p.filter) }
	return p
}

func (p *projectsTab) refresh(now today, _ bool) tea.Cmd {
	p.now = now
	return p.accounts.refresh(p.background, fromLedger(p.Engine, func(ctx context.Context, l *usage.Ledger) ([]usage.Account, error) {
		accounts, err := l.Accounts(ctx, now.settings.Limits, now.settings.Pauses(), now.settings.Zone)
		// An agent can be given a limit before its first call.
		for _, agent := range now.agents {
			for _, scope := range []usage.Scope{{Project: agent.Project}, usage.AgentScope(agent.Client)} {
				if !slices.ContainsFunc(accounts, func(a usage.Account) bool { return a.Scope == scope }) {
					accounts = append(accounts, usage.Account{Scope: scope})
				}
			}
		}
		// By name, since an order by spending would move a row from under the key that pauses it.
		slices.SortFunc(accounts, func(a, b usage.Account) int {
			return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(strings.ToLower(now.names.project(a.Project)), strings.ToLower(now.names.project(b.Project))), cmp.Compare(a.Project, b.Project))
		})
		return accounts, err
	}))
}

func (p *projectsTab) search(filter string) effect {
	rows := slices.DeleteFunc(slices.Clone(p.accounts.value), func(a usage.Account) bool {
		return !matches(filter, a.Kind(), a.Project, names{}.scope(a.Scope), pick(a.Paused, "paused", ""))
	})
	followAlways(&p.cursor, p.rows, rows, func(a usage.Account) usage.Scope { return a.Scope })
	p.filter, p.rows = filter, rows
	return effect{cmd: p.months.refresh(p.background, p.queryMonths())}
}

func (p *projectsTab) queryMonths() query[months] {
	scope, zone := p.selectedScope(), p.now.settings.Zone
	return fromLedger(p.Engine, func(ctx context.Context, l *usage.Ledger) (m months, err error) {
		q := usage.StatsQuery{Project: scope.Project, Agent: scope.Agent, Zone: zone, Month: thisMonth}
		if m.this, err = l.Stats(ctx, q); err == nil {
			q.Month = lastMonth
			m.last, err = l.Stats(ctx, q)
		}
		m.Scope = scope
		return m, err
	})
}

func (p *projectsTab) selectedScope() usage.Scope {
	if len(p.rows) == 0 {
		return usage.Scope{}
	}
	return p.rows[p.cursor.at].Scope
}

func (p *projectsTab) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	if !p.cursor.move(msg, p.keys, len(p.rows)) {
		return nil, false
	}
	return p.months.replace(p.background, p.queryMonths()), true
}

func (p *projectsTab) actions(now today) []action {
	if len(p.rows) == 0 {
		return nil
	}
	scope := p.selectedScope()
	return []action{
		{withHelp(p.keys.enter, "calls"), func() effect { return showCalls(scope, thisMonth) }},
		on("e", "export", func() effect { return effect{open: p.exportMonth(scope, now.names.scope(scope))} }),
	}
}

func (p *projectsTab) exportMonth(scope usage.Scope, name string) dialog {
	options := []huh.Option[string]{huh.NewOption("This month", thisMonth), huh.NewOption("Last month", lastMonth)}
	return choose("Export "+name, "Save a month's calls to the output folder as CSV, to set beside an invoice.", options,
		func(f *form, month string) effect {
			return f.attempt(p.background, p.exportCalls(usage.View{Scope: scope, Filter: month, Ascending: true}, engine.CSV))
		})
}

func (p *projectsTab) view(f *frame) []string {
	list := panel{title: f.listTitle("Projects and agents"), focused: true, footnote: p.cursor.position(f.theme, len(p.rows))}
	if len(p.rows) == 0 || p.accounts.err != nil {
		list.body = f.emptyList(f.room.inner(), p.accounts.progress, "No projects yet", "")
		return f.panel(list, f.room)
	}
	below := size{f.room.w, max(min(8, f.room.h/2), min(14, f.room.h-len(p.rows)-3))}
	above := size{f.room.w, f.room.h - below.h}
	list.body, list.note = p.table(f, above.inner()), f.muted.paint("spent/limit · "+f.settings.Zone.String())
	return append(f.panel(list, above), p.details(f, p.rows[p.cursor.at], below)...)
}

func (p *projectsTab) table(f *frame, room size) []string {
	const amount = 15 // "$120.00/$150.00"
	g := newGrid(room.w,
		column{width: 8, optional: 1}, column{width: 1}, column{title: "Name", width: 12, most: 22}, column{title: "Folder", width: 24, most: 40, optional: 4},
		column{title: "Today", width: amount, right: true}, column{width: 10, most: 14, optional: 3},
		column{title: f.now.Format("January"), width: amount, right: true}, column{width: 10, most: 14, optional: 3},
		column{title: "Projected", width: 9, right: true, optional: 2})
	gauge := func(s usage.Standing, limit *usage.Limit, width int) string {
		if limit == nil {
			return ""
		}
		return f.meter(s.Spent+s.Held, limit.Amount, width)
	}
	room.h--
	return append([]string{g.header(f.theme)}, p.cursor.rows(f, room, len(p.rows), func(i int) string {
		a, section := p.rows[i], ""
		if kind := a.Kind(); kind != "" && (i == p.cursor.top || p.rows[i-1].Kind() != kind) {
			section = f.title.paint(pick(a.Project != "", "Projects", "Agents"))
		}
		name := f.names.scope(a.Scope)
		if a.Kind() == "" {
			name = f.strong.paint(name)
		}
		projected := f.projection(a)
		if a.Paused {
			projected = f.warn.paint("paused")
		}
		return g.row(section, f.scopeIcon(a.Scope), name, f.muted.paint(fitEnd(sanitize(a.Project), g[3].width)),
			f.spentOf(a.Today, a.DayLimit), gauge(a.Today, a.DayLimit, g[5].width),
			f.spentOf(a.Month, a.MonthLimit), gauge(a.Month, a.MonthLimit, g[7].width), projected)
	})...)
}

// scopeIcon marks a project or an agent that is paused, or else connected.
func (f *frame) scopeIcon(scope usage.Scope) string {
	switch {
	case f.isPaused(scope):
		return f.warn.paint("‖")
	case scope != usage.Scope{} && len(f.connectedIn(scope)) > 0:
		return f.good.paint("●")
	}
	return " "
}

func (t today) connectedIn(scope usage.Scope) []usage.Agent {
	return slices.DeleteFunc(slices.Clone(t.agents), func(a usage.Agent) bool { return !scope.Covers(a.Project, a.Client) })
}

// projection is the month at its pace so far, in amber if that is past the limit.
func (t *theme) projection(a usage.Account) string {
	return pick(a.MonthLimit != nil && a.Projected > a.MonthLimit.Amount, t.warn, t.muted).paint("~" + a.Projected.String())
}

func (p *projectsTab) details(f *frame, a usage.Account, s size) []string {
	m := p.months.value
	known := p.months.loaded && m.Scope == a.Scope
	if !known {
		m = months{}
	}
	var parts [][]string
	breakdown := func(title string, totals []usage.Totals, name func(string) string, width int) {
		box := size{width, s.h}
		s.w -= width
		body := f.spendRows(nil, totals, box.inner(), name)
		if !known {
			body = nil
		}
		parts = append(parts, f.panel(panel{title: title, note: f.muted.paint(f.now.Format("Jan")), body: body}, box))
	}
	width := max(28, s.w*7/25)
	if s.w >= 130 && a.Project != "" {
		breakdown("By agent", m.this.ByClient, nameOrDash, width)
	} else if s.w >= 130 {
		breakdown("By project", m.this.ByProject, f.names.project, width)
	}
	if s.w >= 76 {
		breakdown("By model", m.this.ByModel, shortModel, width)
	}
	about := panel{title: f.names.scope(a.Scope), body: f.accountFacts(a, m, s.inner().w)}
	about.note = f.muted.paint(fitEnd(sanitize(a.Project), max(1, s.w-len(about.title)-10)))
	return joinColumns(append([][]string{f.panel(about, s)}, parts...)...)
}

func (f *frame) accountFacts(a usage.Account, m months, width int) []string {
	left := func(s usage.Standing, limit *usage.Limit) string {
		switch {
		case limit == nil:
			return f.muted.paint("none")
		case limit.Variable() != "":
			return s.Left(limit.Amount).String() + " left of " + limit.Amount.String() + ", set by " + sanitize(limit.Variable())
		}
		return s.Left(limit.Amount).String() + " left of " + limit.Amount.String()
	}
	total := func(stats usage.Stats) string {
		if stats.Timezone == "" { // not read yet
			return " "
		}
		text := f.money.paint(stats.Total.Amount()) + f.muted.paint(" for "+plural(stats.Total.Calls, "call"))
		if stats.Saved > 0 {
			text += f.good.paint(", economy saved " + stats.Saved.String())
		}
		return text
	}
	var paused, queued string
	if a.Paused {
		paused = f.warn.paint("its paid calls are refused")
	}
	if a.Month.Queued > 0 {
		queued = "up to " + a.Month.Queued.String() + " in economy batches"
	}
	facts := []fact{
		{"Paused", paused}, {"This month", total(m.this)}, {"Last month", total(m.last)}, {"Queued", queued},
		{"Daily limit", left(a.Today, a.DayLimit)}, {"Monthly limit", left(a.Month, a.MonthLimit)},
	}
	var connected []string
	for _, agent := range f.connectedIn(a.Scope) {
		connected = append(connected, f.names.agent(agent))
		if f.hasOwnLimit(agent) {
			facts = append(facts, fact{"Other limit", f.warn.paint(nameOrDash(agent.Client) + " " + ownLimit(agent))})
		}
	}
	return f.facts(width, append(facts, fact{"Connected", strings.Join(connected, ", ")})...)
}
