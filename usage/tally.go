package usage

import (
	"cmp"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A kind is a row of kinds, with the totals of its calls.
type kind struct {
	id                           int64
	tool, model, backend, client string
	unknown, failed, unpriced    bool
	totals                       Totals
}

// A tally adds up the calls that a query selects.
type tally struct {
	snapshot
	kinds []kind
	byID  map[int64]*kind
	// ofKinds is a condition on kinds k. projects lists ids of scopes, and is empty for all calls.
	ofKinds, projects string
}

func newTally(s snapshot, q StatsQuery) (*tally, error) {
	t := &tally{snapshot: s, byID: map[int64]*kind{}, ofKinds: `k.state NOT IN ('held', 'refused')`}
	if q.Agent != "" {
		ids, err := scopeIDs(s, AgentScope(q.Agent))
		if err != nil {
			return nil, err
		}
		t.ofKinds += ` AND k.agent IN ` + sqlList(ids)
	}
	if q.Project != "" {
		ids, err := scopeIDs(s, Scope{Project: q.Project})
		if err != nil {
			return nil, err
		}
		t.projects = sqlList(ids)
	}
	var err error
	t.kinds, err = all(s, func(k *kind) []any {
		return []any{&k.id, &k.tool, &k.model, &k.backend, &k.client, &k.unknown, &k.failed, &k.unpriced}
	}, `SELECT id, tool, model, backend, client, state = 'unknown', error_code != '', unpriced FROM kinds k WHERE `+t.ofKinds)
	for i := range t.kinds {
		t.byID[t.kinds[i].id] = &t.kinds[i]
	}
	return t, err
}

func sqlList(ids []int64) string {
	items := []string{"-1"} // no row has it, and SQLite plans nothing for an empty list
	for _, id := range ids {
		items = append(items, strconv.FormatInt(id, 10))
	}
	return "(" + strings.Join(items, ",") + ")"
}

// add adds the calls in p to their kinds, and returns the kinds with those calls' totals alone.
func (t *tally) add(p span) ([]kind, error) {
	const sums = `SELECT k.id, count(*), sum(cost), sum(tokens_in), sum(tokens_out) `
	// Reading each kind's own range of the index spares SQLite from sorting the calls into groups.
	from := `FROM kinds k CROSS JOIN calls INDEXED BY calls_by_kind`
	if t.projects != "" {
		from = `FROM calls INDEXED BY calls_by_project CROSS JOIN kinds k ON project != 0 AND project IN ` + t.projects
	}
	part, err := all(t, func(k *kind) []any {
		return []any{&k.id, &k.totals.Calls, &k.totals.Cost, &k.totals.InputTokens, &k.totals.OutputTokens}
	}, sums+from+` WHERE kind = k.id AND held_at >= ? AND held_at < ? AND `+t.ofKinds+` GROUP BY k.id`, p.start.UnixMilli(), p.end.UnixMilli())
	for i, row := range part {
		k, sum := t.byID[row.id], row.totals
		if k.unknown {
			sum.Unknown, sum.UnknownCost = sum.Calls, sum.Cost
		}
		if k.failed {
			sum.Failed = sum.Calls
		}
		if k.unpriced {
			sum.Unpriced = sum.Calls
		}
		k.totals.add(sum)
		part[i] = *k
		part[i].totals = sum
	}
	return part, err
}

// addByDay is add for each day of p that has calls.
func (t *tally) addByDay(p span, zone *time.Location, visit func(day string, part []kind)) error {
	for {
		next, err := one(t, column[int64], `SELECT held_at FROM calls WHERE held_at >= ? AND held_at < ? ORDER BY held_at LIMIT 1`,
			p.start.UnixMilli(), p.end.UnixMilli())
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		day := dayOf(time.UnixMilli(next), zone)
		p.start = time.UnixMilli(max(min(day.end.UnixMilli(), p.end.UnixMilli()), next+1))
		part, err := t.add(span{time.UnixMilli(next), p.start})
		if err != nil {
			return err
		}
		if len(part) > 0 {
			visit(day.first(), part)
		}
	}
}

// byProject splits the total of p among the projects.
func (t *tally) byProject(p span, total Totals) ([]Totals, error) {
	only := ""
	if t.projects != "" {
		only = ` AND s.id IN ` + t.projects
	}
	rows, err := all(t, func(r *Totals) []any {
		return []any{&r.Name, &r.Calls, &r.Cost, &r.InputTokens, &r.OutputTokens, &r.Failed, &r.Unknown, &r.UnknownCost, &r.Unpriced}
	}, `
		SELECT iif(s.unlogged, '', s.name), count(*), sum(cost), sum(tokens_in), sum(tokens_out),
			sum(error_code != ''), sum(state = 'unknown'), sum(iif(state = 'unknown', cost, 0)), sum(unpriced)
		FROM scopes s NOT INDEXED CROSS JOIN calls INDEXED BY calls_by_project CROSS JOIN kinds k
		WHERE project != 0 AND project = s.id AND held_at >= ? AND held_at < ? AND k.id = kind AND `+t.ofKinds+only+`
		GROUP BY s.id`, p.start.UnixMilli(), p.end.UnixMilli())
	total.Name = NoProject
	for _, row := range rows {
		total.addTimes(-1, row)
	}
	return merge(append(rows, total)), err
}

func groupBy(kinds []kind, nameOf func(kind) string) []Totals {
	rows := make([]Totals, len(kinds))
	for i, k := range kinds {
		rows[i] = k.totals
		rows[i].Name = nameOf(k)
	}
	return merge(rows)
}

// merge adds up the rows that share a name, drops those without calls, and puts the dearest first.
func merge(rows []Totals) []Totals {
	groups := map[string]Totals{}
	for _, row := range rows {
		if row.Calls > 0 {
			name := cmp.Or(row.Name, NotRecorded)
			group := groups[name]
			group.Name = name
			group.add(row)
			groups[name] = group
		}
	}
	list := slices.AppendSeq([]Totals{}, maps.Values(groups))
	slices.SortFunc(list, func(a, b Totals) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Name, b.Name))
	})
	return list
}
