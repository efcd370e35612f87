package tui

import (
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/usage"
)

// header is the tabs, and the spending against its limit. The rest gives way to those.
func (m *model) header(f *frame) string {
	var badge string
	if m.Demo {
		badge = f.badge.paint(" DEMO ") + " "
	}
	long, short := f.spending()
	long, short = badge+long, badge+short
	room := m.size.w - 3 - ansi.StringWidth(short)
	brand := " " + f.title.paint("gemdeck") + " "
	left := firstThatFits(room-30, brand+m.tabs(f, true, " "), "")
	if left == "" {
		left = firstThatFits(room, brand+m.tabs(f, false, " "), m.tabs(f, false, " "), m.tabs(f, false, ""), m.tabsByNumber(f))
	}

	server := f.good.paint("●") + " MCP " + m.Server.Address
	if m.Server.Problem != "" {
		server = f.warn.paint("○ viewer")
	}
	agents := f.muted.paint(" · " + plural(len(f.agents), "agent"))
	right := firstThatFits(m.size.w-ansi.StringWidth(left)-3, long+"   "+server+agents, long+"   "+server,
		short+"   "+server+agents, short+"   "+server, long, short)
	return justify(left, right, m.size.w-1)
}

func (m *model) tabs(f *frame, numbered bool, gap string) string {
	var line strings.Builder
	for i, p := range m.pages {
		number := ""
		if numbered {
			number = strconv.Itoa(i+1) + " "
		}
		line.WriteString(m.tab(f, i, pick(gap == "", " ", "")+f.activeTab.paint(gap+number+p.name+gap), " "+f.muted.paint(number)+p.name+gap))
	}
	return line.String()
}

// tabsByNumber names only the current tab.
func (m *model) tabsByNumber(f *frame) string {
	var line strings.Builder
	for i, p := range m.pages {
		line.WriteString(m.tab(f, i, f.activeTab.paint(" "+p.name+" "), " "+strconv.Itoa(i+1)+" "))
	}
	return line.String()
}

func (m *model) tab(f *frame, index int, active, inactive string) string {
	return m.outsideDialogs(f, pick(index == m.current, active, inactive), func() effect { return m.show(index) })
}

// outsideDialogs makes text clickable, unless a dialog has the keyboard.
func (m *model) outsideDialogs(f *frame, text string, run func() effect) string {
	if len(m.dialogs) > 0 {
		return text
	}
	return f.clickable(text, run)
}

// spending is today and the month against their limits. In short it is today, unless the month's limit is the one that binds.
func (f *frame) spending() (long, short string) {
	if f.ledgerErr != nil {
		return "", ""
	}
	daily, monthly := f.limit(usage.Scope{}, usage.Day), f.limit(usage.Scope{}, usage.Month)
	day, month := f.spentOf(f.standing, daily), f.spentOf(f.month, monthly)
	long, short = day+f.muted.paint(" today · ")+month+f.muted.paint(" this month"), day
	switch {
	case monthly != nil && (daily == nil || f.month.Left(monthly.Amount) < f.standing.Left(daily.Amount)):
		short = month + f.muted.paint(" "+f.now.Format("Jan"))
	case daily == nil:
		short += f.muted.paint(" today")
	}
	return long, short
}

// spentOf is "$1.10/$5.00", in the colour of its level, or the amount alone without a limit.
func (t *theme) spentOf(s usage.Standing, limit *usage.Limit) string {
	if limit == nil {
		return t.money.paint(s.Spent.String())
	}
	return t.level(s.Spent+s.Held, limit.Amount).paint(s.Spent.String()) + t.muted.paint("/"+limit.Amount.String())
}

// banners say what waits for the owner, and what keeps calls from being made, on every tab.
func (m *model) banners(f *frame) []string {
	var lines []string
	add := func(color ink, text string) {
		for _, line := range wrap(color.paint(sanitize(text)), m.size.w-2) {
			lines = append(lines, " "+line)
		}
	}
	if len(f.approvals) > 0 {
		lines = append(lines, m.outsideDialogs(f, f.approvalBanner(m.size.w), m.reviewOldest))
	}
	if pauses := f.settings.Pauses(); len(pauses) > 0 {
		lines = append(lines, fit(" "+f.badge.paint(" PAUSED ")+" "+f.warn.paint(m.pauseBanner(pauses)), m.size.w))
	}
	if f.problem != "" {
		add(f.bad, "Paid calls are refused: "+f.problem)
	}
	if f.ledgerErr != nil {
		add(f.bad, f.ledgerErr.Error())
	}
	if backend := f.settings.Backend; !f.signedIn && backend == providers.Gemini {
		add(f.warn, "No key yet. Add one in Settings, from "+backend.Descriptor().KeyPage)
	} else if !f.signedIn {
		add(f.warn, "The default backend, "+string(backend)+", has no credential. Add one in Settings.")
	}
	if warning := f.limitWarning(); warning != "" {
		add(f.warn, warning)
	}
	if m.Server.Problem != "" {
		add(f.warn, m.Server.Problem)
	}
	return lines[:min(len(lines), (m.size.h-minHeight)/2+2)]
}

func (m *model) pauseBanner(pauses []usage.Scope) string {
	if pauses[0] == (usage.Scope{}) {
		return "Every paid call is refused. Press " + pick(m.selectedScope() == usage.Scope{}, "p", "P") + " to resume."
	}
	paused := make([]string, len(pauses))
	for i, scope := range pauses {
		paused[i] = m.today.value.names.scope(scope)
	}
	return strings.Join(paused, ", ") + ". Resume on the Projects tab."
}

// limitWarning tells of the limits that are nearly or wholly used, where the header does not show them.
func (t today) limitWarning() string {
	for _, agent := range t.agents {
		if t.hasOwnLimit(agent) && agent.Limit != nil && (usage.Gauge{Limit: usage.Limit{Amount: *agent.Limit}, Standing: t.standing}).NearlySpent() {
			return agent.Client + " " + ownLimit(agent)
		}
	}
	var parts []string
	for _, g := range t.gauges {
		switch {
		case g.Scope == usage.Scope{} && g.Amount == 0:
			return "The " + g.Period.Adjective() + " limit is $0, so every paid call is refused."
		case g.Scope != usage.Scope{} && g.Amount > 0 && g.NearlySpent():
			parts = append(parts, t.names.scope(g.Scope)+" has spent "+g.Spent.String()+" of its "+g.Period.Adjective()+" "+g.Amount.String())
		}
	}
	if len(parts) > 1 {
		parts = slices.Replace(parts, 1, len(parts), plural(len(parts)-1, "more limit")+" past 80%")
	}
	return joinWithDots(parts...)
}
