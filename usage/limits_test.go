package usage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func chargeBy(project, client string, estimate Money) Charge {
	c := charge(estimate)
	c.Project, c.Client = project, client
	return c
}

// TestEveryLimitCountsItsOwnSpending plays holds, settlements, corrections, resets and a clock that
// goes both ways, beside a plain list. The ledger must admit exactly what fits under every limit.
func TestEveryLimitCountsItsOwnSpending(t *testing.T) {
	type modelled struct {
		Charge
		id   CallID
		at   time.Time
		cost Money
		open bool
	}
	limits := Limits{
		{Period: Day, Amount: 3 * Dollar}, {Period: Month, Amount: 6 * Dollar},
		{Period: Day, Scope: Scope{Project: "/a"}, Amount: Dollar}, {Period: Month, Scope: Scope{Project: "/b"}, Amount: 2 * Dollar},
		{Period: Day, Scope: AgentScope("codex"), Amount: Dollar}, {Period: Month, Scope: AgentScope("cursor"), Amount: 2 * Dollar},
	}
	w, ctx, zone := newWorld(t), t.Context(), must(time.LoadLocation("Asia/Kathmandu"))
	seeded(t, 20, func(t *rapid.T) {
		check(os.RemoveAll(filepath.Dir(w.path)))
		w.set("2027-01-30T18:10:00Z") // five minutes before midnight there
		l := w.process()
		defer l.Close()
		var calls []*modelled
		forgotten := time.Time{}
		expected := func(limit Limit) (spent, held Money) {
			layout := map[Period]string{Day: time.DateOnly, Month: "2006-01"}[limit.Period]
			for _, c := range calls {
				switch {
				case !limit.Covers(c.Project, c.Client) || c.at.In(zone).Format(layout) != w.now().In(zone).Format(layout):
				case c.open:
					held += c.cost
				default:
					spent += c.cost
				}
			}
			return spent, held
		}
		nickels := func(t *rapid.T) Money { return Money(rapid.IntRange(0, 12).Draw(t, "nickels")) * 5 * Cent }
		t.Repeat(map[string]func(*rapid.T){
			"hold": func(t *rapid.T) {
				c := chargeBy(rapid.SampledFrom([]string{"", "/a", "/b"}).Draw(t, "project"),
					rapid.SampledFrom([]string{"", "codex", "Codex", "cursor"}).Draw(t, "client"), nickels(t))
				c.Unlogged = rapid.Bool().Draw(t, "unlogged")
				fits, couldFit, own := true, true, limits.Covering(c.Project, c.Client)
				for _, limit := range own {
					spent, held := expected(limit)
					fits, couldFit = fits && spent+held+*c.Estimate <= limit.Amount, couldFit && spent+*c.Estimate <= limit.Amount
				}
				ids, err := l.Hold(ctx, own, zone, []Charge{c})
				if over, refused := errors.AsType[*OverBudgetError](err); fits != (err == nil) || refused && over.Blocked != couldFit {
					t.Fatalf("fits %v, could fit %v: %#v", fits, couldFit, err)
				}
				if fits {
					calls = append(calls, &modelled{c, ids[0], w.now(), *c.Estimate, true})
				}
			},
			"end or correct": func(t *rapid.T) {
				if len(calls) == 0 {
					t.Skip()
				}
				c := rapid.SampledFrom(calls).Draw(t, "call")
				if c.open {
					check(l.MarkUnknown(ctx, c.id, Failure{ErrorCode: "API_ERROR"}))
				} else if c.at.Before(forgotten) {
					return
				}
				c.open, c.cost = false, nickels(t)
				check(l.Correct(ctx, c.id, c.cost))
			},
			"time passes": func(t *rapid.T) {
				by := rapid.SampledFrom([]time.Duration{4 * time.Minute, 24 * time.Hour, -6 * time.Minute}).Draw(t, "by")
				if !w.now().Add(by).Before(forgotten) {
					w.pass(by)
				}
			},
			"reset": func(*rapid.T) {
				must(l.Reset(ctx, Month, zone))
				forgotten = monthOf(w.now(), zone).start
			},
			"": func(t *rapid.T) {
				for _, g := range must(l.Gauges(ctx, limits, zone)) {
					since := map[Period]string{Day: "today", Month: "this month"}[g.Period]
					stats := must(l.Stats(ctx, StatsQuery{Since: since, Until: since, Project: g.Project, Agent: g.Agent, Zone: zone}))
					var byProject Money
					for _, project := range stats.ByProject {
						byProject += project.Cost
					}
					if spent, held := expected(g.Limit); g.Spent != spent || g.Held != held || stats.Total.Cost != spent || byProject != spent {
						t.Fatalf("%v: %+v, in stats %v, by project %v; want %v spent and %v held", g.Limit, g.Standing, stats.Total.Cost, byProject, spent, held)
					}
				}
			},
		})
	})
}

func TestARefusalNamesTheLimitThatLastsLongest(t *testing.T) {
	l := newWorld(t).process()
	_, err := l.Hold(t.Context(), Limits{{Period: Day, Amount: Cent}, {Period: Month, Scope: AgentScope("codex"), Amount: 2 * Cent}}, nil, []Charge{charge(Dollar)})
	want(t, "error", fmt.Sprint(err), "the call needs up to $1.00, and $0.02 is left of the $0.02 monthly limit of agent codex")
}

func TestUnloggedCallsLeaveNoName(t *testing.T) {
	w := newWorld(t)
	l, c := w.process(), chargeBy("/secret-shop", "secret-agent", Cent)
	c.Unlogged = true
	row := must(l.Call(t.Context(), spend(t, l, c)))
	want(t, "names", row.Project+row.Client+row.Tool+row.Model, "")
	want(t, "by project", describe(must(l.Stats(t.Context(), StatsQuery{})).ByProject), "(not recorded) 1 $0.01")
	want(t, "accounts", len(must(l.Accounts(t.Context(), nil, nil, nil))), 1)
	check(l.Close())
	want(t, "on disk", fileHolds(w.path, "secret") || fileHolds(w.path, c.Model), false)
}

func TestAccountsAndStatsOfProjects(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l := w.process()
	spend(t, l, chargeBy("/b", "Codex", Dollar))
	w.set("2027-01-11T00:00:00Z")
	spend(t, l, chargeBy("/a", "codex", 2*Dollar))
	check(l.MarkUnknown(ctx, send(t, l, chargeBy("/b", "", Cent)), Failure{ErrorCode: "API_ERROR"}))
	spend(t, l, chargeBy("", "cli", 4*Cent))

	var lines []string
	for _, a := range must(l.Accounts(ctx, Limits{{Period: Month, Scope: Scope{Project: "/new"}, Amount: Dollar}}, []Scope{{Agent: "cli"}}, nil)) {
		lines = append(lines, fmt.Sprint(a.Scope, " ", a.Today.Spent, " ", a.Month.Spent, " ", a.Projected, " ", a.MonthLimit != nil, " ", a.Paused))
	}
	want(t, "accounts", strings.Join(lines, "\n"), `all projects and agents $2.05 $3.05 $9.46 false false
project /a $2.00 $2.00 $6.20 false false
project /b $0.01 $1.01 $3.13 false false
project /new $0.00 $0.00 $0.00 true false
agent cli $0.04 $0.04 $0.12 false true
agent codex $2.00 $3.00 $9.30 false false`)

	stats := must(l.Stats(ctx, StatsQuery{Month: "2027-01"}))
	want(t, "dates", stats.Since+" "+stats.Until, "2027-01-01 2027-01-31")
	want(t, "by project", describe(stats.ByProject), "/a 1 $2.00; /b 2 $1.01; (no project) 1 $0.04")
	want(t, "its failures", stats.ByProject[1], Totals{Name: "/b", Calls: 2, Cost: 101 * Cent, Failed: 1, Unknown: 1, UnknownCost: Cent})
	want(t, "both filters", describe(must(l.Stats(ctx, StatsQuery{Project: "/b", Agent: "CODEX", ByDay: true})).ByDay), "2027-01-02 1 $1.00")
	want(t, "an unknown project", must(l.Stats(ctx, StatsQuery{Project: "/c"})).Total.Calls, 0)
	for _, q := range []StatsQuery{{Month: "2027-01-02"}, {Month: "soon"}, {Month: "2027-01", Since: "today"}} {
		_, err := l.Stats(ctx, q)
		wantError(t, err, ErrBadDate)
	}
}

func TestACorrectedCallStaysFailedForItsReason(t *testing.T) {
	l, ctx := newWorld(t).process(), t.Context()
	id := send(t, l, charge(Cent))
	check(l.MarkUnknown(ctx, id, Failure{"API_ERROR", ReasonTimedOut}))
	check(l.Correct(ctx, id, 0))
	c := must(l.Call(ctx, id))
	want(t, "failed", c.Failed(), true)
	want(t, "label", c.Explain().Label, "timed out")
	want(t, "in stats", must(l.Stats(ctx, StatsQuery{})).Total.Failed, 1)
}

func TestExplanationsGiveTheNextStep(t *testing.T) {
	for failure, phrase := range map[Failure]string{
		{"QUOTA_EXCEEDED", ReasonBillingOff}:                                                 "Enable billing",
		{"INVALID_API_KEY", ReasonVariableKey.From("GEMINI_API_KEY")}:                        "remove GEMINI_API_KEY",
		{"BUDGET_EXCEEDED", ReasonPaused.From("agent")}:                                      "budget resume --agent NAME",
		{"BUDGET_EXCEEDED", Limit{Period: Day, Source: "DAILY_BUDGET_USD in .env"}.Reason()}: "remove DAILY_BUDGET_USD in .env",
		{"BUDGET_EXCEEDED", Limit{Period: Month, Scope: Scope{Project: "/a"}}.Reason()}:      "budget set USD --month --project DIR",
		{"CONTENT_BLOCKED", "a_later_versions_reason"}:                                       "Reword",
	} {
		if e := failure.Explain(); e.Label == "" || e.Cause == "" || !strings.Contains(e.Next, phrase) {
			t.Errorf("%v: %+v lacks %q", failure, e, phrase)
		}
	}
	want(t, "a success", Failure{}.Explain(), Explanation{})
}

func TestAResetLeavesNoFalsePrice(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l := w.process()
	check(l.AddOutputs(ctx, []Output{{Call: spend(t, l, chargeBy("/secret-shop", "", Cent)), Model: "banana"}}))
	w.pass(24 * time.Hour)
	check(l.AddOutputs(ctx, []Output{{Call: spend(t, l, Charge{}), Model: "future"}, {}}))
	must(l.Reset(ctx, Day, nil))
	var amounts []string
	for _, o := range must(l.Outputs(ctx, 0, 9)) {
		amounts = append(amounts, o.Amount())
	}
	want(t, "amounts", strings.Join(amounts, ","), "free,unpriced,")
	check(l.Close())
	want(t, "the project lingers", fileHolds(w.path, "secret-shop"), false)
}
