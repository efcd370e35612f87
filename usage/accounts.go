package usage

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// An Account is one scope's spending, with the owner's controls on it.
type Account struct {
	Scope
	Today, Month         Standing
	Projected            Money  // for the whole month
	DayLimit, MonthLimit *Limit // nil for none
	Paused               bool
}

// Accounts returns everyone's account, then the projects', then the agents', each by name.
// It lists every scope that the ledger knows, or that has a limit or is paused.
func (l *Ledger) Accounts(ctx context.Context, limits Limits, paused []Scope, zone *time.Location) ([]Account, error) {
	return read(ctx, l, func(s snapshot) ([]Account, error) {
		scopes, err := all(s, func(s *Scope) []any { return []any{&s.Project, &s.Agent} },
			`SELECT iif(type = 'project', name, ''), iif(type = 'agent', name, '') FROM scopes WHERE NOT unlogged`)
		if err != nil {
			return nil, err
		}
		scopes = append(append(scopes, Scope{}), paused...)
		for _, limit := range limits {
			scopes = append(scopes, limit.Scope)
		}
		slices.SortFunc(scopes, func(a, b Scope) int {
			return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Project, b.Project))
		})
		var accounts []Account
		today, month := dayOf(s.now, zone), monthOf(s.now, zone)
		for _, scope := range slices.Compact(scopes) {
			a := Account{
				Scope: scope, Paused: slices.Contains(paused, scope),
				DayLimit: limits.Find(scope, Day), MonthLimit: limits.Find(scope, Month),
			}
			if a.Today, err = standing(s, scope, today); err != nil {
				return nil, err
			}
			if a.Month, err = standing(s, scope, month); err != nil {
				return nil, err
			}
			a.Projected = a.Month.Projected(s.now)
			accounts = append(accounts, a)
		}
		return accounts, nil
	})
}

// Projects returns the paths of the projects that have made a call.
func (l *Ledger) Projects(ctx context.Context) ([]string, error) {
	return read(ctx, l, func(s snapshot) ([]string, error) {
		return all(s, column[string], `SELECT name FROM scopes WHERE type = 'project' AND NOT unlogged`)
	})
}
