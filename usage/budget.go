package usage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// A Period is how often a limit starts afresh.
type Period string

// The periods, by the calendar of the owner's zone.
const (
	Day   Period = "day"
	Month Period = "month"
)

// Adjective is "daily" or "monthly".
func (p Period) Adjective() string {
	if p == Month {
		return "monthly"
	}
	return "daily"
}

func (p Period) around(t time.Time, zone *time.Location) span {
	if p == Month {
		return monthOf(t, zone)
	}
	return dayOf(t, zone)
}

// A Limit is the most that a scope may spend in a period. An amount of 0 blocks it.
type Limit struct {
	Period Period `json:"period"`
	Scope
	Amount Money `json:"limit_usd"`
	// Source is the file or the variable that sets it.
	Source string `json:"source"`
}

// String names the limit in a sentence, as in "the $2.00 daily limit of agent codex".
func (l Limit) String() string {
	name := fmt.Sprintf("the %v %s limit", l.Amount, l.Period.Adjective())
	if l.Scope != (Scope{}) {
		name += " of " + l.Scope.String()
	}
	return name
}

// IsOverallDaily reports whether l is the daily limit on all spending.
func (l Limit) IsOverallDaily() bool { return l.Period == Day && l.Scope == Scope{} }

// Variable returns the limit's source if that is a variable, which no command can raise.
func (l Limit) Variable() string {
	if l.Source == "config.toml" {
		return ""
	}
	return l.Source
}

// HowToRaise completes the sentence "the owner can".
func (l Limit) HowToRaise() string {
	switch {
	case l.Variable() != "":
		return "raise or remove " + l.Variable() + ", which no stored limit can lift"
	case l.Period == Month:
		return "raise it with `gemdeck budget set USD --month" + l.Flag() + "`"
	}
	return "raise it with `gemdeck budget set USD" + l.Flag() + "`"
}

// Reason is what the ledger keeps of a refusal by this limit.
func (l Limit) Reason() Reason {
	reason := ReasonDailyLimit
	if l.Period == Month {
		reason = ReasonMonthlyLimit
	}
	return reason.From(cmp.Or(l.Kind(), l.Variable()))
}

// Limits are all the limits in force.
type Limits []Limit

// Covering returns those that apply to a call by this client in this project.
func (list Limits) Covering(project, client string) Limits {
	return slices.DeleteFunc(slices.Clone(list), func(l Limit) bool { return !l.Covers(project, client) })
}

// Find returns a scope's limit for a period, or nil.
func (list Limits) Find(scope Scope, period Period) *Limit {
	for _, l := range list {
		if l.Scope == scope && l.Period == period {
			return &l
		}
	}
	return nil
}

// Standing is a scope's spending in the current day or month.
type Standing struct {
	Spent    Money     `json:"spent_usd"` // by calls that have ended, Unknown ones at their estimates
	Held     Money     `json:"held_usd"`  // for calls that have not
	Queued   Money     `json:"-"`         // the part of Held that is in batches, and so is not worth waiting for
	Since    time.Time `json:"-"`
	ResetsAt time.Time `json:"resets_at"`
}

// Left is how much of limit is neither spent nor held.
func (s Standing) Left(limit Money) Money { return max(limit-s.Spent-s.Held, 0) }

// RunsOut is when limit will be used up at perHour, and false if the period ends first.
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

// Projected is what a month will have cost at its pace so far. Its first hours count as a whole day.
func (s Standing) Projected(now time.Time) Money {
	elapsed := max(now.Sub(s.Since), 24*time.Hour)
	return max(s.Spent, Money(float64(s.Spent)*float64(s.ResetsAt.Sub(s.Since))/float64(elapsed)))
}

// A Gauge is a limit with the spending that counts towards it.
type Gauge struct {
	Limit
	Standing
	Free Money `json:"left_usd"` // neither spent nor held
}

// NearlySpent reports whether 80% of the limit, or more, is spent.
func (g Gauge) NearlySpent() bool { return g.Spent >= g.Amount-g.Amount/5 }

// Tightest returns the gauge with the least left, and false if there is none.
func Tightest(gauges []Gauge) (Gauge, bool) {
	if len(gauges) == 0 {
		return Gauge{}, false
	}
	return slices.MinFunc(gauges, func(a, b Gauge) int { return cmp.Compare(a.Free, b.Free) }), true
}

// OverBudgetError reports charges that do not fit under a limit.
type OverBudgetError struct {
	Gauge Gauge
	Need  Money
	// Blocked means that only open holds are in the way, under every limit, so that waiting may help.
	Blocked bool
}

func (e *OverBudgetError) Error() string {
	return fmt.Sprintf("the call needs up to %v, and %v is left of %v", e.Need, e.Gauge.Free, e.Gauge.Limit)
}

// Admit returns an [*OverBudgetError] unless need fits in every gauge. Of several limits that
// refuse, it names the one that lasts longest.
func Admit(gauges []Gauge, need Money) error {
	var refusing *Gauge
	for _, g := range gauges {
		if (g.Amount == 0 || g.Spent+g.Queued+need > g.Amount) && (refusing == nil || g.ResetsAt.After(refusing.ResetsAt)) {
			refusing = &g
		}
	}
	if refusing != nil {
		return &OverBudgetError{Gauge: *refusing, Need: need}
	}
	if g, limited := Tightest(gauges); limited && need > g.Amount-g.Spent-g.Held {
		return &OverBudgetError{Gauge: g, Need: need, Blocked: true}
	}
	return nil
}

func gauges(q querier, limits Limits, now time.Time, zone *time.Location) ([]Gauge, error) {
	list := make([]Gauge, len(limits))
	for i, limit := range limits {
		s, err := standing(q, limit.Scope, limit.Period.around(now, zone))
		if err != nil {
			return nil, err
		}
		list[i] = Gauge{limit, s, s.Left(limit.Amount)}
	}
	return list, nil
}

// Gauges returns where each limit stands, over all processes. A nil zone is UTC, here and everywhere.
func (l *Ledger) Gauges(ctx context.Context, limits Limits, zone *time.Location) ([]Gauge, error) {
	return read(ctx, l, func(s snapshot) ([]Gauge, error) { return gauges(s, limits, s.now, zone) })
}

// Standing returns everyone's spending today.
func (l *Ledger) Standing(ctx context.Context, zone *time.Location) (Standing, error) {
	return read(ctx, l, func(s snapshot) (Standing, error) { return standing(s, Scope{}, dayOf(s.now, zone)) })
}

// BurnRate returns what the calls of the last hour have spent.
func (l *Ledger) BurnRate(ctx context.Context) (perHour Money, err error) {
	return read(ctx, l, func(s snapshot) (Money, error) {
		return one(s, column[Money], `
			SELECT coalesce(sum(cost), 0) FROM calls
			WHERE held_at BETWEEN ? AND ? AND kind NOT IN (SELECT id FROM kinds WHERE state = 'held')`,
			s.now.Add(-time.Hour).UnixMilli(), s.now.UnixMilli())
	})
}
