package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// A project or an agent has the same limits and pause as everything has, under its own name:
//
//	projects."/home/me/shop".daily_budget_usd = 2
//	agents.codex.paused = true
const (
	projectsPrefix = "projects."
	agentsPrefix   = "agents."
)

func limitKey(scope usage.Scope, period usage.Period) key {
	return key{dotenv: ifLower, loosens: higherLimit, kind: kind{parseBudget, func(s *call.Settings, value any, from Entry) {
		amount, limited := value.(usage.Money)
		if other := s.Limits.Find(scope, period); !limited || other != nil && other.Amount <= amount {
			return // two spellings of a folder can name one project
		}
		s.Limits = slices.DeleteFunc(s.Limits, func(l usage.Limit) bool { return l.Scope == scope && l.Period == period })
		s.Limits = append(s.Limits, usage.Limit{Scope: scope, Period: period, Amount: amount, Source: from.Origin()})
	}}}
}

func (k key) named(name, label, help string, variables ...string) key {
	k.name, k.label, k.help, k.variables = name, label, help, variables
	return k
}

// scopedKey makes the key for a name of the form projects.<folder>.<setting> or agents.<name>.<setting>.
func (s *Store) scopedKey(name string) (key, error) {
	scope, setting, err := s.scopeOf(name)
	if err != nil {
		return key{}, fmt.Errorf("%q is not a setting: %w", name, err)
	}
	switch setting {
	case KeyBudget:
		return limitKey(scope, usage.Day).named(name, "Daily limit of "+scope.String(), "Most that it may spend in a day, in USD"), nil
	case KeyMonthlyBudget:
		return limitKey(scope, usage.Month).named(name, "Monthly limit of "+scope.String(), "Most that it may spend in a month, in USD"), nil
	case KeyPaused:
		return key{loosens: switchedOff, kind: field(parseBool, func(s *call.Settings, on bool) {
			if on && !slices.Contains(s.PausedScopes, scope) {
				s.PausedScopes = append(s.PausedScopes, scope)
			}
		})}.named(name, "Pause of "+scope.String(), "Refuse its paid calls"), nil
	}
	return key{}, fmt.Errorf("%q is not a setting: a project or an agent has %s, %s and %s", name, KeyBudget, KeyMonthlyBudget, KeyPaused)
}

// scopeOf returns the scope that a setting's name speaks of, and which of its settings that is.
func (s *Store) scopeOf(name string) (scope usage.Scope, setting string, err error) {
	prefix, owner, setting := splitOwned(name)
	switch {
	case prefix != projectsPrefix && prefix != agentsPrefix:
		return scope, name, nil
	case strings.TrimSpace(owner) == "":
		return scope, setting, fmt.Errorf("write %sNAME.%s", prefix, KeyBudget)
	case prefix == agentsPrefix:
		return usage.AgentScope(owner), setting, nil
	}
	dir, err := s.parsePath(owner, FromFile)
	if err != nil {
		return scope, setting, fmt.Errorf("a project %w", err)
	}
	// A home that is no project here may be one to a process with another HOME, so it is no mistake.
	userHome, _ := expandTilde("~", s.getenv)
	return usage.Scope{Project: cmp.Or(files.ProjectOf(dir, userHome), dir)}, setting, nil
}

// SetLimit stores a scope's limit for a period, or removes it when amount is nil.
func (s *Store) SetLimit(scope usage.Scope, period usage.Period, amount *usage.Money) error {
	setting, value := KeyBudget, (*string)(nil)
	if period == usage.Month {
		setting = KeyMonthlyBudget
	}
	if amount != nil {
		value = new(amount.Decimal())
	} else if scope == (usage.Scope{}) {
		value = new(Off) // a choice, which setup does not ask about again
	}
	return s.setScoped(scope, setting, value)
}

// SetPaused pauses or resumes a scope's spending.
func (s *Store) SetPaused(scope usage.Scope, paused bool) error {
	if paused {
		return s.setScoped(scope, KeyPaused, new("true"))
	}
	return s.setScoped(scope, KeyPaused, nil)
}

// setScoped changes a scope's setting under every name by which the file gives it.
func (s *Store) setScoped(scope usage.Scope, setting string, value *string) error {
	changes := map[string]*string{}
	content, _ := s.readFile()
	stored, _ := s.parseFile(content) // SetAll reports both failures
	for name := range stored {
		if its, itsSetting, err := s.scopeOf(name); err == nil && its == scope && itsSetting == setting {
			changes[name] = value
		}
	}
	switch {
	case len(changes) > 0:
	case scope.Project != "":
		changes[projectsPrefix+scope.Project+"."+setting] = value
	case scope.Agent != "":
		changes[agentsPrefix+scope.Agent+"."+setting] = value
	default:
		changes[setting] = value
	}
	return s.SetAll(changes)
}
