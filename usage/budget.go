package usage

import (
	"context"
	"fmt"
	"time"
)

// Standing is where today's budget stands.
type Standing struct {
	Spent    Money // by calls that have ended, Unknown ones at their estimates
	Held     Money // for calls that have not
	ResetsAt time.Time
}

// Left is how much of limit is neither spent nor held.
func (s Standing) Left(limit Money) Money { return max(limit-s.Spent-s.Held, 0) }

// RunsOut is when limit will be used up at perHour, and false if the day ends first.
func (s Standing) RunsOut(limit, perHour Money, now time.Time) (time.Time, bool) {
	if perHour <= 0 {
		return time.Time{}, false
	}
	hours := float64(s.Left(limit)) / float64(perHour)
	if hours >= s.ResetsAt.Sub(now).Hours() {
		return time.Time{}, false
	}
	return now.Add(time.Duration(hours * float64(time.Hour))).In(s.ResetsAt.Location()), true
}

// OverBudgetError reports charges that do not fit in today's budget.
type OverBudgetError struct {
	Standing
	Limit, Need Money
	// Blocked means that only open holds are in the way, so that waiting may help.
	Blocked bool
}

func (e *OverBudgetError) Error() string {
	return fmt.Sprintf("the call needs up to %v, and %v of today's %v budget is left", e.Need, e.Left(e.Limit), e.Limit)
}

func (t *tx) checkBudget(limit, need Money, zone *time.Location) error {
	s, err := standing(t, dayOf(t.now, zone))
	if err != nil {
		return err
	}
	if limit > 0 && s.Spent+s.Held+need <= limit {
		return nil
	}
	return &OverBudgetError{Standing: s, Limit: limit, Need: need, Blocked: limit > 0 && s.Spent+need <= limit}
}

// Standing returns today's spending, by every process. A nil zone is UTC, here and everywhere.
func (l *Ledger) Standing(ctx context.Context, zone *time.Location) (Standing, error) {
	return read(ctx, l, func(s snapshot) (Standing, error) { return standing(s, dayOf(s.now, zone)) })
}

// BurnRate returns what the calls of the last hour have spent.
func (l *Ledger) BurnRate(ctx context.Context) (perHour Money, err error) {
	return read(ctx, l, func(s snapshot) (Money, error) {
		hour, err := standing(s, period{s.now.Add(-time.Hour), s.now.Add(time.Second)})
		return hour.Spent, err
	})
}

func standing(q querier, p period) (Standing, error) {
	s, err := one(q, func(s *Standing) []any { return []any{&s.Spent, &s.Held} }, `
		SELECT (SELECT coalesce(sum(cost), 0) FROM calls WHERE held_at >= ?1 AND held_at < ?2) - held, held
		FROM (
			SELECT coalesce(sum(cost), 0) AS held FROM holds CROSS JOIN calls ON id = call_id
			WHERE held_at >= ?1 AND held_at < ?2
		)`, p.start.UnixMilli(), p.end.UnixMilli())
	s.ResetsAt = p.end
	return s, err
}
