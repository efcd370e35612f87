package usage

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func ids(calls []Call) string {
	var list []CallID
	for _, c := range calls {
		list = append(list, c.ID)
	}
	return fmt.Sprint(list)
}

func TestPagesJoinUpInEveryView(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l := w.process()
	var calls []Call
	for i := range 30 { // with many ties in every order
		c := charge(Money(i%4) * Cent)
		if c.Client = []string{"Codex", "Émile", "100%_"}[i%3]; i%7 == 0 {
			c.Estimate = nil
		}
		id := send(t, l, c)
		w.pass(time.Duration(i%5/3) * time.Second)
		check(l.Settle(ctx, id, Settlement{}))
		calls = append(calls, must(l.Call(ctx, id)).Call)
	}
	filters := map[string]func(Call) bool{
		"":               func(Call) bool { return true },
		" codex BANANA ": func(c Call) bool { return c.Client == "Codex" },
		"émile unpriced": func(c Call) bool { return c.Client == "Émile" && c.Cost == nil },
		"%":              func(c Call) bool { return c.Client == "100%_" },
		"') OR 1 --":     func(Call) bool { return false },
	}
	for filter, matches := range filters {
		seeded(t, 12, func(t *rapid.T) {
			v := View{Filter: filter, Sort: Sort(rapid.IntRange(0, 2).Draw(t, "sort")), Ascending: rapid.Bool().Draw(t, "ascending")}
			wanted := slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return !matches(c) })
			slices.SortStableFunc(wanted, func(a, b Call) int { return cmp.Compare(v.Sort.key(&a), v.Sort.key(&b)) })
			if !v.Ascending {
				slices.Reverse(wanted)
			}
			var got []Call
			size := rapid.IntRange(1, 12).Draw(t, "page")
			for page := must(l.Calls(ctx, v, nil, size)); len(page) > 0; page = must(l.Calls(ctx, v, &page[len(page)-1], size)) {
				got = append(got, page...)
			}
			if count := must(l.CountCalls(ctx, v)).Calls; ids(got) != ids(wanted) || int(count) != len(wanted) {
				t.Fatalf("%d calls %s, want %s", count, ids(got), ids(wanted))
			}
		})
	}
}

func TestRecentPutsOpenCallsFirst(t *testing.T) {
	l := newWorld(t).process()
	send(t, l, charge(Cent))
	spend(t, l, charge(Cent))
	spend(t, l, charge(Cent))
	check(l.Refuse(t.Context(), charge(Cent), Failure{ErrorCode: "CONFIRMATION_REQUIRED"}))
	want(t, "calls", ids(must(l.Recent(t.Context(), 3))), "[1 4 3]")
}

func TestExportKeepsNamesAsText(t *testing.T) {
	l, zone := newWorld(t).process(), time.FixedZone("", 3600)
	cells := map[string]string{
		"=1+1": "'=1+1", "\t@SUM(A1)": "'@SUM(A1)", "-2": "'-2", "a;=1": "a =1", "a,\"b\"\x1b[2J": "a,\"b\" [2J", "": "",
	}
	var names []string
	for name := range cells {
		names = append(names, name)
		spend(t, l, Charge{Client: name})
	}
	var table, array strings.Builder
	want(t, "rows", must(l.ExportCSV(t.Context(), &table, View{Ascending: true}, zone)), len(names))
	want(t, "records", must(l.ExportJSON(t.Context(), &array, View{Ascending: true}, zone)), len(names))
	rows := must(csv.NewReader(strings.NewReader(table.String())).ReadAll())[1:]
	var records []map[string]any
	check(json.Unmarshal([]byte(array.String()), &records))
	for i, name := range names {
		want(t, "time", rows[i][1], "2027-01-02T13:00:00.000+01:00")
		want(t, "cell", rows[i][2], cells[name])
		want(t, "cost cell", rows[i][8], "unpriced")
		want(t, "client", records[i]["client"], any(name))
		want(t, "cost", records[i]["cost_usd"], nil)
	}
}

func TestExportCrossesPages(t *testing.T) {
	w := newWorld(t)
	l := w.process()
	spend(t, l, charge(Cent))
	w.sql(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO calls (kind, group_id, held_at, cost) SELECT kind, '', held_at, cost FROM n, calls`, fewCalls))
	var table strings.Builder
	must(l.ExportCSV(t.Context(), &table, View{Filter: "codex"}, nil))
	want(t, "rows", strings.Count(table.String(), ",0.01,"), fewCalls+1)
}
