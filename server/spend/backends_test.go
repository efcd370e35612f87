package spend_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

func TestEveryToolOnEveryBackend(t *testing.T) {
	outcomes := []struct {
		name     string
		faults   []simulator.Fault // one for each request that must be sent
		code     call.Code
		recorded usage.State
	}{
		{"success", []simulator.Fault{""}, "", usage.Settled},
		{"prompt refused", []simulator.Fault{simulator.PromptBlocked}, call.ContentBlocked, usage.Settled},
		{"answer refused", []simulator.Fault{simulator.AnswerBlocked}, call.ContentBlocked, usage.Settled},
		{"429 that passes", []simulator.Fault{simulator.RateLimited, ""}, "", usage.Settled},
		{"429 that lasts", []simulator.Fault{simulator.RateLimited, simulator.RateLimited}, call.QuotaExceeded, usage.Released},
		{"429 for the day", []simulator.Fault{simulator.DailyQuota}, call.QuotaExceeded, usage.Released},
		{"bad key", []simulator.Fault{simulator.BadKey}, call.InvalidAPIKey, usage.Released},
		{"dropped connection", []simulator.Fault{simulator.Dropped}, call.APIError, usage.Unknown},
		{"malformed reply", []simulator.Fault{simulator.Malformed}, call.APIError, usage.Unknown},
	}
	for _, tool := range enginetest.ModelTools() {
		for _, backend := range tool.Backends {
			t.Run(tool.Name+" on "+string(backend), func(t *testing.T) {
				t.Parallel()
				// One ledger serves every outcome, so that each also shows that the one before left nothing behind.
				r := enginetest.NewOn(t, backend)
				r.Limit(20)
				r.Set(func(s *call.Settings) { s.Retries = 1 })
				for i, want := range outcomes {
					sent, billed, spent := len(r.API.Calls()), r.API.Bill(), r.Spent()
					r.API.Script(func(request simulator.Call) simulator.Behaviour {
						return simulator.Behaviour{Fault: want.faults[min(request.Number-sent, len(want.faults))-1]}
					})
					var code call.Code
					err := tool.Call(r, models.ModelOptions{})
					if err != nil {
						code = call.AsError(err).Code
					}
					rows := r.Rows()
					if got := len(r.API.Calls()) - sent; code != want.code || got != len(want.faults) || len(rows) != i+1 {
						t.Fatalf("%s: %q (%v) after %d requests, with %d calls in the ledger", want.name, code, err, got, len(rows))
					}
					if row := rows[i]; row.State != want.recorded || row.Tool != tool.Name || row.Backend != string(backend) {
						t.Errorf("%s: the ledger holds %+v, want it %s", want.name, row, want.recorded)
					}
					cost, bill := r.Spent()-spent, usage.Money(r.API.Bill()-billed)
					if cost < bill || cost > *rows[i].Estimate || cost != bill && want.recorded != usage.Unknown {
						t.Errorf("%s: counted %d and held %d, for a bill of %d", want.name, cost, *rows[i].Estimate, bill)
					}
					if tool.Output != "" && (os.Remove(r.Path(tool.Output)) == nil) != (want.code == "") {
						t.Errorf("%s: %s must exist after a success, and only then", want.name, tool.Output)
					}
				}
			})
		}
	}
}

func TestUnderABudgetOpenRouterMayNotPickADearerProvider(t *testing.T) {
	r := enginetest.NewOn(t, providers.OpenRouter)
	r.Limit(20)
	r.API.Always(simulator.Behaviour{Markup: 2})
	for _, tool := range enginetest.ModelTools() {
		if slices.Contains(tool.Backends, providers.OpenRouter) {
			r.WantError(tool.Call(r, models.ModelOptions{}), call.ModelUnavailable, "price that was held")
		}
	}
	if r.Spent() != 0 || r.API.Bill() != 0 {
		t.Errorf("spent %d, billed %d", r.Spent(), r.API.Bill())
	}

	r.API.Always(simulator.Behaviour{})
	long := strings.Repeat("word ", 170_000) // past the length at which the listed rates rise
	r.Check(enginetest.ErrorOf(r.AskFor(long, models.ModelOptions{Model: "gemini-3.1-pro-preview", ConfirmPaid: true})))
	r.WantHoldsCovered()

	r.Set(func(s *call.Settings) { s.Limits = nil })
	r.API.Always(simulator.Behaviour{Markup: 2})
	r.Check(enginetest.ErrorOf(r.AskFor("Hello", models.ModelOptions{})))
}
