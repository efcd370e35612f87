package usage

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// NotRecorded stands for the names of calls made while usage logging was off.
const NotRecorded = "(not recorded)"

// StatsQuery selects the calls to total.
type StatsQuery struct {
	// Since and Until are inclusive, and "" is unbounded. Each is "today", "yesterday", a day with
	// its year first or its month in words, or an RFC 3339 time.
	Since, Until string
	ByDay        bool
	Zone         *time.Location
}

// Totals sums calls that have ended. Refused calls are not among them.
type Totals struct {
	Name         string `json:"name,omitempty"` // of the model, tool, backend, client or day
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

func (t *Totals) add(more Totals) {
	t.Calls += more.Calls
	t.Cost += more.Cost
	t.InputTokens += more.InputTokens
	t.OutputTokens += more.OutputTokens
	t.Failed += more.Failed
	t.Unknown += more.Unknown
	t.UnknownCost += more.UnknownCost
	t.Unpriced += more.Unpriced
}

// Stats is the spending of a period. Each list adds up to Total, and all but ByDay are dearest first.
type Stats struct {
	Since     string   `json:"since,omitempty"`
	Until     string   `json:"until,omitempty"`
	Timezone  string   `json:"timezone"`
	Total     Totals   `json:"total"`
	ByModel   []Totals `json:"by_model"`
	ByTool    []Totals `json:"by_tool"`
	ByBackend []Totals `json:"by_backend"`
	ByClient  []Totals `json:"by_client"`
	ByDay     []Totals `json:"by_day,omitzero"` // oldest first, named 2006-01-02; days without calls are left out
}

// Stats totals the calls that q selects. It fails with [ErrBadDate] if it cannot read q's dates.
func (l *Ledger) Stats(ctx context.Context, q StatsQuery) (Stats, error) {
	q.Zone = cmp.Or(q.Zone, time.UTC)
	stats := Stats{Timezone: q.Zone.String()}
	span, err := stats.setPeriod(q, l.now())
	if err != nil {
		return Stats{}, err
	}
	return read(ctx, l, func(s snapshot) (Stats, error) {
		err := stats.fill(s, span, q)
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

// setPeriod reads q's dates, and notes how it understood them.
func (st *Stats) setPeriod(q StatsQuery, now time.Time) (period, error) {
	span := period{time.Time{}, time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}
	if strings.TrimSpace(q.Since) != "" {
		since, err := parseDate(q.Since, now, q.Zone)
		if err != nil {
			return period{}, fmt.Errorf("since: %w", err)
		}
		span.start, st.Since = since.start, since.String()
	}
	if strings.TrimSpace(q.Until) != "" {
		until, err := parseDate(q.Until, now, q.Zone)
		if err != nil {
			return period{}, fmt.Errorf("until: %w", err)
		}
		span.end, st.Until = until.end, until.String()
	}
	if !span.start.Before(span.end) {
		return period{}, fmt.Errorf("%w range: since (%s) is after until (%s), so swap them", ErrBadDate, st.Since, st.Until)
	}
	return span, nil
}

// A kind is a row of kinds, with the totals of its calls.
type kind struct {
	id                           int64
	tool, model, backend, client string
	unknown, failed, unpriced    bool
	totals                       Totals
}

func (st *Stats) fill(s snapshot, span period, q StatsQuery) error {
	kinds, err := all(s, func(k *kind) []any {
		return []any{&k.id, &k.tool, &k.model, &k.backend, &k.client, &k.unknown, &k.failed, &k.unpriced}
	}, `SELECT id, tool, model, backend, client, state = 'unknown', error_code != '', unpriced
		FROM kinds WHERE state NOT IN ('held', 'refused')`)
	if err != nil {
		return err
	}
	byID := make(map[int64]*kind, len(kinds))
	for i := range kinds {
		byID[kinds[i].id] = &kinds[i]
	}
	if q.ByDay {
		st.ByDay, err = tallyDays(s, byID, span, q.Zone)
	} else {
		_, err = tally(s, byID, span)
	}
	for _, k := range kinds {
		st.Total.add(k.totals)
	}
	st.ByModel = groupBy(kinds, func(k kind) string { return k.model })
	st.ByTool = groupBy(kinds, func(k kind) string { return k.tool })
	st.ByBackend = groupBy(kinds, func(k kind) string { return k.backend })
	st.ByClient = groupBy(kinds, func(k kind) string { return k.client })
	return err
}

// tally adds the calls in p to their kinds, and returns their sum. Reading each kind's own range
// of the index spares SQLite from sorting the calls into groups.
func tally(s snapshot, kinds map[int64]*kind, p period) (Totals, error) {
	type row struct {
		kind int64
		Totals
	}
	rows, err := all(s, func(r *row) []any { return []any{&r.kind, &r.Calls, &r.Cost, &r.InputTokens, &r.OutputTokens} }, `
		SELECT k.id, count(*), sum(cost), sum(tokens_in), sum(tokens_out)
		FROM kinds k CROSS JOIN calls INDEXED BY calls_by_kind ON kind = k.id AND held_at >= ? AND held_at < ?
		WHERE k.state NOT IN ('held', 'refused') GROUP BY k.id`, p.start.UnixMilli(), p.end.UnixMilli())
	var sum Totals
	for _, r := range rows {
		k := kinds[r.kind]
		if k.unknown {
			r.Unknown, r.UnknownCost = r.Calls, r.Cost
		}
		if k.failed {
			r.Failed = r.Calls
		}
		if k.unpriced {
			r.Unpriced = r.Calls
		}
		k.totals.add(r.Totals)
		sum.add(r.Totals)
	}
	return sum, err
}

// tallyDays is tally for each day of span that has calls.
func tallyDays(s snapshot, kinds map[int64]*kind, span period, zone *time.Location) ([]Totals, error) {
	days := []Totals{}
	for {
		next, err := one(s, column[int64], `SELECT held_at FROM calls WHERE held_at >= ? AND held_at < ? ORDER BY held_at LIMIT 1`,
			span.start.UnixMilli(), span.end.UnixMilli())
		if errors.Is(err, sql.ErrNoRows) {
			return days, nil
		}
		if err != nil {
			return nil, err
		}
		day := dayOf(time.UnixMilli(next), zone)
		part := period{time.UnixMilli(next), time.UnixMilli(max(min(day.end.UnixMilli(), span.end.UnixMilli()), next+1))}
		sum, err := tally(s, kinds, part)
		if err != nil {
			return nil, err
		}
		if sum.Name = day.String(); sum.Calls > 0 {
			days = append(days, sum)
		}
		span.start = part.end
	}
}

func groupBy(kinds []kind, nameOf func(kind) string) []Totals {
	groups := map[string]Totals{}
	for _, k := range kinds {
		if k.totals.Calls > 0 {
			name := cmp.Or(nameOf(k), NotRecorded)
			group := groups[name]
			group.Name = name
			group.add(k.totals)
			groups[name] = group
		}
	}
	list := slices.AppendSeq([]Totals{}, maps.Values(groups))
	slices.SortFunc(list, func(a, b Totals) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Name, b.Name))
	})
	return list
}
