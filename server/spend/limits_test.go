package spend_test

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

func draw(r *enginetest.Rig, by call.Caller, count int) error {
	req := enginetest.ImageAt("")
	req.Count = count
	return enginetest.ErrorOf(r.GenerateImage(r.T.Context(), by, req))
}

func lastFailure(r *enginetest.Rig) usage.Failure {
	rows := r.Rows()
	return rows[len(rows)-1].Failure
}

func TestAScopesLimitStopsThatScopeAlone(t *testing.T) {
	for _, unlogged := range []bool{false, true} {
		r := enginetest.New(t)
		r.Write("shop/.git/HEAD", nil)
		r.Write("shop/src/main.go", nil)
		shop, err := r.ProjectAt("shop")
		r.Check(err)
		one := r.EstimateOf(enginetest.ImageAt(""))
		r.Set(func(s *call.Settings) { s.NoUsageLog = unlogged })
		r.SetLimits(
			usage.Limit{Period: usage.Month, Scope: usage.Scope{Project: shop}, Amount: one, Source: "config.toml"},
			usage.Limit{Period: usage.Day, Scope: usage.AgentScope("codex"), Amount: one},
		)
		inShop := call.Caller{Client: "cursor", Root: r.Path("shop/src")}
		r.Check(draw(r, inShop, 1))
		r.WantError(draw(r, inShop, 1), call.BudgetExceeded, "monthly limit of project "+shop, "set by config.toml", "gemdeck budget set USD --month --project")
		r.Check(draw(r, call.Caller{Client: "Codex"}, 1))
		r.WantError(draw(r, call.Caller{Client: "codex"}, 1), call.BudgetExceeded, "gemdeck budget set USD --agent codex")
		r.Check(draw(r, call.Caller{Client: "cursor"}, 2))
		r.WantRequests(4)
	}
}

func TestTheProjectIsWhereTheAgentWasStarted(t *testing.T) {
	r := enginetest.New(t)
	r.Check(draw(r, call.Caller{Project: "/claimed"}, 1))
	r.Check(draw(r, call.Caller{Root: r.Options.UserHome}, 1))
	r.Write("started/a", nil)
	r.Set(func(s *call.Settings) { s.ProjectDir = r.Path("started") })
	r.Check(draw(r, call.Caller{Root: r.Project}, 1))
	work, err := filepath.EvalSymlinks(r.Project)
	r.Check(err)
	for i, want := range []string{work, "", filepath.Join(work, "started")} {
		if got := r.Rows()[i].Project; got != want {
			t.Errorf("call %d is in %q, want %q", i+1, got, want)
		}
	}
}

func TestAPausedScopeStopsNoOther(t *testing.T) {
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.PausedScopes = []usage.Scope{usage.AgentScope("my agent")} })
	r.WantError(draw(r, call.Caller{Client: "My Agent"}, 1), call.BudgetExceeded, "gemdeck budget resume --agent 'my agent'")
	if got := lastFailure(r).Explain().Label; got != "paused" {
		t.Errorf("recorded as %q", got)
	}
	r.Check(draw(r, call.Caller{Client: "cursor"}, 1))
}

func TestALimitFromAVariableSaysSo(t *testing.T) {
	r := enginetest.New(t)
	r.SetLimits(usage.Limit{Period: usage.Day, Amount: usage.Cent, Source: "DAILY_BUDGET_USD in .env"})
	err := draw(r, call.Caller{}, 1)
	r.WantError(err, call.BudgetExceeded, "raise or remove DAILY_BUDGET_USD in .env", "all projects and agents")
	if strings.Contains(err.Error(), "budget set") || strings.Contains(err.Error(), "wait until") {
		t.Errorf("%q gives advice that cannot help", err)
	}
}

func TestWhateverFitsGoesWhileALargeCallWaits(t *testing.T) {
	r := enginetest.New(t)
	r.SetLimits(usage.Limit{Period: usage.Day, Amount: 4 * r.EstimateOf(enginetest.ImageAt(""))})
	release := r.Stall()
	var calls sync.WaitGroup
	start := func(count int) {
		waits := make(chan struct{})
		waiting := sync.OnceFunc(func() { close(waits) })
		calls.Go(func() {
			_ = draw(r, call.Caller{Progress: func(doing string) { // only the order of the requests matters
				if strings.HasPrefix(doing, "Waiting") {
					waiting()
				}
			}}, count)
		})
		<-waits
	}
	ledger, err := r.Ledger(t.Context())
	r.Check(err)
	// Another process holds the whole budget, and frees half.
	half := usage.Charge{Estimate: new(*r.Settings().DailyLimit() / 2)}
	ids, err := ledger.Hold(t.Context(), nil, nil, []usage.Charge{half, half})
	r.Check(err)
	start(3)
	start(1)
	r.Check(ledger.Release(t.Context(), ids[0], usage.Failure{}))
	r.AwaitRequest()
	r.WantRequests(1)

	release()
	r.Check(ledger.Release(t.Context(), ids[1], usage.Failure{}))
	calls.Wait()
	r.WantRequests(4)
}

func TestAgentsAreWarnedFromEightyPercent(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{NoUsage: true}) // so that each call costs its estimate
	r.SetLimits(usage.Limit{Period: usage.Month, Scope: usage.AgentScope("tester"), Amount: 5 * r.EstimateOf(enginetest.ImageAt(""))})
	for n := 1; n <= 4; n++ {
		result := r.MustDraw(enginetest.ImageAt(""))
		if warned := strings.Contains(strings.Join(result.Warnings, "\n"), "80% of the"); warned != (n == 4) {
			t.Errorf("call %d has the warnings %q", n, result.Warnings)
		}
		if len(result.Budget.Limits) != 1 || result.Budget.Limit != nil {
			t.Errorf("its budget is %+v", result.Budget)
		}
	}
}

func TestARefusedKeyIsNamedByItsSource(t *testing.T) {
	r := enginetest.New(t)
	r.SignIn(call.Credential{Backend: providers.Gemini, Key: "stale", Variable: "GEMINI_API_KEY"})
	err := draw(r, call.Caller{}, 2)
	r.WantError(err, call.InvalidAPIKey, "from GEMINI_API_KEY: correct or remove that variable")
	if strings.Contains(err.Error(), "gemdeck login") || !strings.Contains(lastFailure(r).Explain().Cause, "GEMINI_API_KEY") {
		t.Errorf("%q was recorded as %+v", err, lastFailure(r))
	}
}

func TestAFailureKeepsItsReason(t *testing.T) {
	r := enginetest.New(t)
	for fault, want := range map[simulator.Fault]usage.Reason{
		simulator.SpendingCap: usage.ReasonSpendingCap, simulator.FreeTier: usage.ReasonNoFreeTier, simulator.DailyQuota: usage.ReasonDailyQuota,
	} {
		r.API.Always(simulator.Behaviour{Fault: fault})
		r.WantError(draw(r, call.Caller{}, 1), call.QuotaExceeded, "The key is")
		if got := lastFailure(r).Reason; got != want {
			t.Errorf("%s is recorded as %q", fault, got)
		}
	}
	_, err := r.AnalyzeImage(t.Context(), call.Caller{}, engine.AnalyzeImageRequest{Images: []string{"gone.png"}})
	if r.WantError(err, call.InvalidInput); lastFailure(r).Reason != usage.ReasonMissingFile {
		t.Errorf("a missing file is recorded as %+v", lastFailure(r))
	}
}

func TestImpossibleCountsLeaveTheCostUnknown(t *testing.T) {
	for _, counts := range []simulator.Usage{{Text: 10, OutputText: 1_000_000_000}, {Text: -500, OutputText: 5}} {
		r := enginetest.New(t)
		r.API.Always(simulator.Behaviour{Usage: &counts})
		result, err := r.AskFor("hello", models.ModelOptions{})
		r.Check(err)
		r.WantWarning(result.Report, "impossible")
		r.WantStates(usage.Unknown)
		if estimate := *r.Rows()[0].Estimate; r.Spent() != estimate || *result.Cost != estimate {
			t.Errorf("%+v counts as %v, and was estimated at %v", counts, r.Spent(), estimate)
		}
	}
}
