package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/usage"
)

const noLimit = "off"

func (s configSnapshot) limit(scope usage.Scope, period usage.Period) *usage.Limit {
	return s.settings.Limits.Find(scope, period)
}

func (s configSnapshot) isPaused(scope usage.Scope) bool {
	return slices.Contains(s.settings.Pauses(), scope)
}

func (t today) gaugesCovering(project, client string) []usage.Gauge {
	return slices.DeleteFunc(slices.Clone(t.gauges), func(g usage.Gauge) bool { return !g.Covers(project, client) })
}

// hasOwnLimit reports whether an agent's environment gives it another daily limit than the owner's.
func (t today) hasOwnLimit(agent usage.Agent) bool {
	none := new(usage.Money(-1))
	return *cmp.Or(agent.Limit, none) != *cmp.Or(t.settings.DailyLimit(), none) &&
		agent.LimitSource != storedOrigin && !agent.Seen.Before(t.limitSince)
}

// ownLimit says what such a limit means, after the agent's name.
func ownLimit(agent usage.Agent) string {
	if agent.Limit == nil {
		return "has no daily limit in its own environment."
	}
	return fmt.Sprintf("stops at %v a day, set by %s. All spending counts towards that.", *agent.Limit, cmp.Or(sanitize(agent.LimitSource), "its environment"))
}

// scoped is a tab on which a project or an agent can be selected, for b and p to act on.
type scoped interface {
	// selectedScope is zero while neither is.
	selectedScope() usage.Scope
}

func (m *model) selectedScope() usage.Scope {
	if tab, ok := m.page().tab.(scoped); ok {
		return tab.selectedScope()
	}
	return usage.Scope{}
}

// spendingActions set the limits of what is selected, and pause it. P is the brake on everything, whatever is selected.
func (m *model) spendingActions() []action {
	now, scope := m.today.value, m.selectedScope()
	pause := func(scope usage.Scope) (string, func() effect) {
		paused := now.isPaused(scope)
		return pick(paused, "resume", "pause"), func() effect { return m.setPaused(scope, now.names.scope(scope), !paused) }
	}
	verb, toggleSelected := pause(scope)
	verbForAll, toggleAll := pause(usage.Scope{})
	all := on("P", verbForAll+" all", toggleAll)
	if scope == (usage.Scope{}) {
		all.Binding = withoutHelp(all.Binding)
	}
	return []action{
		{withHelp(m.keys.budget, pick(scope == usage.Scope{}, "budget", "its limits")), func() effect { return effect{open: m.editLimits(now, scope)} }},
		{withHelp(m.keys.pause, verb+pick(scope == usage.Scope{}, "", " it")), toggleSelected},
		all,
	}
}

func (s *services) setPaused(scope usage.Scope, name string, paused bool) effect {
	message := pick(paused, "Every gemdeck process has paused. Calls already sent will finish.", "Spending has resumed.")
	if scope != (usage.Scope{}) {
		message = name + pick(paused, " is paused, and the others go on. Calls already sent will finish.", " has resumed.")
	}
	return s.do(func(context.Context) (string, error) { return message, s.Config.SetPaused(scope, paused) })
}

// editLimits asks for a scope's daily and monthly limit. A field left empty stays as it is, so a stray enter changes nothing.
func (s *services) editLimits(now today, scope usage.Scope) dialog {
	periods := []usage.Period{usage.Day, usage.Month}
	var inputs []*huh.Input
	for _, period := range periods {
		current := noLimit
		if limit := now.limit(scope, period); limit != nil {
			current = limit.Amount.String()
		}
		inputs = append(inputs, newInput().Title("A "+string(period)).Placeholder(current))
	}
	title, who := "Budget", "all agents together"
	if scope != (usage.Scope{}) {
		title, who = "Limits of "+now.names.scope(scope), "this "+scope.Kind()
	}
	f := newForm(title, "The most that "+who+" may spend, in US dollars. 0 blocks every paid call, and off removes the limit.", "save", inputs[0], inputs[1])
	f.submit = func() effect {
		amounts := map[usage.Period]*usage.Money{}
		for i, period := range periods {
			switch answer := typed(inputs[i]); {
			case strings.EqualFold(answer, noLimit):
				amounts[period] = nil
			case answer != "":
				amount, err := usage.ParseMoney(answer)
				if err != nil {
					f.err = err
					return effect{}
				}
				amounts[period] = &amount
			}
		}
		if len(amounts) == 0 {
			f.close()
			return effect{}
		}
		return f.attempt(s.background, func(context.Context) (string, error) {
			var said []string
			for _, period := range periods {
				if amount, given := amounts[period]; given {
					if err := s.Config.SetLimit(scope, period, amount); err != nil {
						return "", err
					}
					said = append(said, limitInForce(readConfig(s.Config), now.names, scope, period))
				}
			}
			return strings.Join(said, " "), nil
		})
	}
	return f
}

func limitInForce(now configSnapshot, n names, scope usage.Scope, period usage.Period) string {
	name := "The " + period.Adjective() + " limit"
	if scope != (usage.Scope{}) {
		name += " of " + n.scope(scope)
	}
	switch limit := now.limit(scope, period); {
	case limit == nil:
		return name + " is off."
	case limit.Variable() != "":
		return fmt.Sprintf("Saved, but %s keeps the %s limit at %v.", limit.Variable(), period.Adjective(), limit.Amount)
	case limit.Amount == 0:
		return name + " is $0, which blocks every paid call."
	default:
		return name + " is " + limit.Amount.String() + "."
	}
}
