package usage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Names that stand in totals for those that are missing.
const (
	NotRecorded = "(not recorded)" // usage logging was off
	NoProject   = "(no project)"
)

// StatsQuery selects the calls to total.
type StatsQuery struct {
	// Since and Until are inclusive, and "" is unbounded. Month stands for both. [ParseDates] reads them.
	Since, Until, Month string
	// Project, an absolute path, and Agent each leave out the calls of others.
	Project, Agent string

	ByDay, ByDayAndModel bool
	Zone                 *time.Location
}

// Totals sums calls that have ended. Refused calls are not among them.
type Totals struct {
	Name         string `json:"name,omitempty"` // of the model, tool, backend, client, project or day
	Calls        int64  `json:"calls"`
	Cost         Money  `json:"cost_usd"` // null in JSON when all that is known is that it is unpriced
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
	Failed       int64  `json:"failed_calls,omitempty"`
	Unknown      int64  `json:"unknown_calls,omitempty"`
	UnknownCost  Money  `json:"unknown_cost_usd,omitempty"` // the part of Cost that is Unknown calls' estimates
	Unpriced     int64  `json:"unpriced_calls,omitempty"`   // in Calls, and missing from Cost
}

// Priced is false when Cost is zero only because no price is known.
func (t Totals) Priced() bool { return t.Cost > 0 || t.Unpriced == 0 }

// Amount is the cost for people: "$1.84", "$1.84 + 2 unpriced" or "unpriced".
func (t Totals) Amount() string {
	switch {
	case !t.Priced():
		return "unpriced"
	case t.Unpriced > 0:
		return fmt.Sprintf("%v + %d unpriced", t.Cost, t.Unpriced)
	}
	return t.Cost.String()
}

// MarshalJSON keeps an unknown price from reading as $0.
func (t Totals) MarshalJSON() ([]byte, error) {
	type plain Totals
	if t.Priced() {
		return json.Marshal(plain(t))
	}
	return json.Marshal(struct {
		plain
		Cost *Money `json:"cost_usd"`
	}{plain: plain(t)})
}

func (t *Totals) add(more Totals) { t.addTimes(1, more) }

func (t *Totals) addTimes(n int64, more Totals) {
	t.Calls += n * more.Calls
	t.Cost += Money(n) * more.Cost
	t.InputTokens += n * more.InputTokens
	t.OutputTokens += n * more.OutputTokens
	t.Failed += n * more.Failed
	t.Unknown += n * more.Unknown
	t.UnknownCost += Money(n) * more.UnknownCost
	t.Unpriced += n * more.Unpriced
}

// Stats is the spending of a period. Each list adds up to Total, and all but ByDay are dearest first.
type Stats struct {
	Since     string   `json:"since,omitempty"`
	Until     string   `json:"until,omitempty"`
	Timezone  string   `json:"timezone"`
	Project   string   `json:"project,omitempty"`
	Agent     string   `json:"agent,omitempty"`
	Total     Totals   `json:"total"`
	Saved     Money    `json:"saved_usd,omitempty"` // by half-price tiers
	ByModel   []Totals `json:"by_model"`
	ByTool    []Totals `json:"by_tool"`
	ByBackend []Totals `json:"by_backend"`
	ByClient  []Totals `json:"by_client"`
	ByProject []Totals `json:"by_project"`
	ByDay     []Totals `json:"by_day,omitzero"` // oldest first, named 2006-01-02; days without calls are left out
	// ByDayAndModel has each day's models, by the day's name. Only the CSV shows it.
	ByDayAndModel map[string][]Totals `json:"-"`
}

// Stats totals the calls that q selects. It fails with [ErrBadDate] if it cannot read q's dates.
func (l *Ledger) Stats(ctx context.Context, q StatsQuery) (Stats, error) {
	q.Zone = cmp.Or(q.Zone, time.UTC)
	return read(ctx, l, func(s snapshot) (Stats, error) {
		stats := Stats{Timezone: q.Zone.String(), Project: q.Project, Agent: q.Agent}
		p, err := stats.setDates(q, s.now)
		if err == nil {
			err = stats.fill(s, p, q)
		}
		return stats, err
	})
}

// Days totals the last n days, today included. Its ByDay has all n, with or without calls.
func (l *Ledger) Days(ctx context.Context, n int, zone *time.Location) (Stats, error) {
	year, month, day := l.now().In(cmp.Or(zone, time.UTC)).Date()
	days := make([]Totals, max(n, 1))
	for i := range days {
		days[i].Name = time.Date(year, month, day+1-len(days)+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	stats, err := l.Stats(ctx, StatsQuery{Since: days[0].Name, Until: days[len(days)-1].Name, ByDay: true, Zone: zone})
	for _, busy := range stats.ByDay {
		days[slices.IndexFunc(days, func(d Totals) bool { return d.Name == busy.Name })] = busy
	}
	stats.ByDay = days
	return stats, err
}

// setDates reads q's dates, and notes how it understood them.
func (st *Stats) setDates(q StatsQuery, now time.Time) (span, error) {
	if strings.TrimSpace(q.Month) != "" {
		month, err := parseDate(q.Month, now, q.Zone)
		if whole := monthOf(month.start, q.Zone); err != nil || !month.start.Equal(whole.start) || !month.end.Equal(whole.end) {
			return span{}, fmt.Errorf("month: %w %q: use this month, last month, or one such as %s", ErrBadDate, q.Month, now.In(q.Zone).Format("2006-01"))
		}
		if q.Since != "" || q.Until != "" {
			return span{}, fmt.Errorf("%w range: give either a month, or since and until", ErrBadDate)
		}
		q.Since, q.Until = q.Month, q.Month
	}
	p := span{time.Time{}, time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}
	if strings.TrimSpace(q.Since) != "" {
		since, err := parseDate(q.Since, now, q.Zone)
		if err != nil {
			return span{}, fmt.Errorf("since: %w", err)
		}
		p.start, st.Since = since.start, since.first()
	}
	if strings.TrimSpace(q.Until) != "" {
		until, err := parseDate(q.Until, now, q.Zone)
		if err != nil {
			return span{}, fmt.Errorf("until: %w", err)
		}
		p.end, st.Until = until.end, until.last()
	}
	if !p.start.Before(p.end) {
		return span{}, fmt.Errorf("%w range: since (%s) is after until (%s), so swap them", ErrBadDate, st.Since, st.Until)
	}
	return p, nil
}

func (st *Stats) fill(s snapshot, p span, q StatsQuery) error {
	t, err := newTally(s, q)
	if err != nil {
		return err
	}
	model := func(k kind) string { return k.model }
	if q.ByDay {
		st.ByDay = []Totals{}
	}
	if q.ByDayAndModel {
		st.ByDayAndModel = map[string][]Totals{}
	}
	if q.ByDay || q.ByDayAndModel {
		err = t.addByDay(p, q.Zone, func(day string, part []kind) {
			if q.ByDay {
				st.ByDay = append(st.ByDay, groupBy(part, func(kind) string { return day })...)
			}
			if q.ByDayAndModel {
				st.ByDayAndModel[day] = groupBy(part, model)
			}
		})
	} else {
		_, err = t.add(p)
	}
	if err != nil {
		return err
	}
	for _, k := range t.kinds {
		st.Total.add(k.totals)
	}
	st.ByModel = groupBy(t.kinds, model)
	st.ByTool = groupBy(t.kinds, func(k kind) string { return k.tool })
	st.ByBackend = groupBy(t.kinds, func(k kind) string { return k.backend })
	st.ByClient = groupBy(t.kinds, func(k kind) string { return k.client })
	if st.Saved, err = t.saved(p); err != nil {
		return err
	}
	st.ByProject, err = t.byProject(p, st.Total)
	return err
}
