package usage

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestStatsOfEveryEnding(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l := w.process()
	check(l.Settle(ctx, send(t, l, charge(Dollar)), Settlement{Cost: new(4 * Cent), Tokens: Tokens{Input: 7, Cached: 3, Thinking: 5}}))
	w.pass(48 * time.Hour)
	check(l.MarkUnknown(ctx, send(t, l, charge(10*Cent)), Failure{ErrorCode: "API_ERROR"}))
	check(l.Release(ctx, send(t, l, charge(Dollar)), Failure{ErrorCode: "QUOTA_EXCEEDED"}))
	check(l.Refuse(ctx, charge(Dollar), Failure{ErrorCode: "BUDGET_EXCEEDED"}))
	send(t, l, charge(Dollar))
	spend(t, l, Charge{Tool: "generate_text", Model: "future", Backend: "gemini", Client: "codex"})
	spend(t, l, Charge{Estimate: new(Cent)})

	stats := must(l.Stats(ctx, StatsQuery{ByDay: true}))
	want(t, "total", stats.Total, Totals{Calls: 5, Cost: 15 * Cent, InputTokens: 10, OutputTokens: 5, Failed: 2, Unknown: 1, UnknownCost: 10 * Cent, Unpriced: 1})
	want(t, "by model", describe(stats.ByModel), "banana 3 $0.14; (not recorded) 1 $0.01; future 1 unpriced")
	want(t, "by client", describe(stats.ByClient), "codex 4 $0.14 + 1 unpriced; (not recorded) 1 $0.01")
	want(t, "by day", describe(stats.ByDay), "2027-01-02 1 $0.04; 2027-01-04 4 $0.11 + 1 unpriced")
	want(t, "unpriced JSON", string(must(json.Marshal(stats.ByModel[2]))),
		`{"name":"future","calls":1,"input_tokens":0,"output_tokens":0,"unpriced_calls":1,"cost_usd":null}`)
	want(t, "last days", describe(must(l.Days(ctx, 3, nil)).ByDay), "2027-01-02 1 $0.04; 2027-01-03 0 $0.00; 2027-01-04 4 $0.11 + 1 unpriced")

	var csv strings.Builder
	check(stats.WriteCSV(&csv))
	for _, row := range []string{"\ntotal,,5,0.15,10,5,2,1,0.1,1\n", "\nmodel,future,1,unpriced,", "\nday,2027-01-02,1,0.04,"} {
		want(t, row, strings.Contains(csv.String(), row), true)
	}
}

func describe(list []Totals) string {
	var parts []string
	for _, t := range list {
		parts = append(parts, fmt.Sprint(t.Name, " ", t.Calls, " ", t.Amount()))
	}
	return strings.Join(parts, "; ")
}

func TestStatsOfNothing(t *testing.T) {
	want(t, "JSON", string(must(json.Marshal(must(newWorld(t).process().Stats(t.Context(), StatsQuery{ByDay: true}))))),
		`{"timezone":"UTC","total":{"calls":0,"cost_usd":0,"input_tokens":0,"output_tokens":0},"by_model":[],"by_tool":[],"by_backend":[],"by_client":[],"by_project":[],"by_day":[]}`)
}

func TestStatsRangesAreInclusiveInTheZone(t *testing.T) {
	w, zone := newWorld(t), must(time.LoadLocation("America/New_York"))
	l := w.process()
	for i, at := range []string{"2027-03-13T23:59:59.999-05:00", "2027-03-14T00:00:00-05:00", "2027-03-14T23:59:59.999-04:00", "2027-03-15T00:00:00-04:00"} {
		w.set(at)
		spend(t, l, charge(Dollar<<i))
	}
	for q, dollars := range map[StatsQuery]Money{
		{Since: "2027-03-14", Until: "2027-03-14"}: 6,
		{Until: "yesterday"}:                       7,
		{Since: "today"}:                           8,
		{Until: "2027-03-14T05:00:00Z"}:            3,
		{Since: "2027-03-14T05:00:00.001Z"}:        12,
	} {
		for _, q.ByDay = range []bool{false, true} {
			q.Zone = zone
			want(t, fmt.Sprint(q), must(l.Stats(t.Context(), q)).Total.Cost, dollars*Dollar)
		}
	}
	_, err := l.Stats(t.Context(), StatsQuery{Since: "today", Until: "yesterday"})
	wantError(t, err, ErrBadDate)
}

func TestResetKeepsTodayAndWorkUnderWay(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l := w.process()
	old := spend(t, l, Charge{Client: "secret-project", Estimate: new(Dollar)})
	check(l.AddOutputs(ctx, []Output{{Call: old, Replaced: "/kept.png"}}))
	w.sql(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO calls (kind, group_id, held_at, cost) SELECT kind, '', held_at, 1 FROM n, calls`, resetBatch))
	open := send(t, l, charge(Dollar))
	w.pass(24 * time.Hour)
	spend(t, l, charge(Cent))

	want(t, "forgotten", must(l.Reset(ctx, Day, nil)), resetBatch+1)
	want(t, "all time", must(l.Stats(ctx, StatsQuery{})).Total.Cost, Cent)
	wantStanding(t, l, Cent, 0)
	check(l.Settle(ctx, open, Settlement{}))
	want(t, "output", must(l.Outputs(ctx, 0, 9))[0].Replaced, "/kept.png")
	check(l.Close())
	want(t, "name lingers", fileHolds(w.path, "secret-project"), false)
}
