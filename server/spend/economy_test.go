package spend_test

import (
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

func savedSoFar(r *enginetest.Rig) usage.Money {
	ledger, err := r.Ledger(r.T.Context())
	r.Check(err)
	stats, err := ledger.Stats(r.T.Context(), usage.StatsQuery{})
	r.Check(err)
	return stats.Saved
}

func TestEconomyIsSettledAtTheTierThatAnswered(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	half, err := r.AskFor("hi", models.ModelOptions{Economy: true})
	r.Check(err)
	r.API.Always(simulator.Behaviour{FullPrice: true})
	full, err := r.AskFor("hi", models.ModelOptions{Economy: true})
	r.Check(err)
	if *full.Cost != 2**half.Cost || int64(*full.Cost+*half.Cost) != r.API.Bill() {
		t.Errorf("they cost %d and %d, of a bill of %d", *half.Cost, *full.Cost, r.API.Bill())
	}
	if half.Saved != *half.Cost || full.Saved != 0 || savedSoFar(r) != half.Saved {
		t.Errorf("they saved %v and %v, and the ledger says %v", half.Saved, full.Saved, savedSoFar(r))
	}
	if len(half.Warnings) != 0 || !strings.Contains(strings.Join(full.Warnings, ""), "full price") {
		t.Errorf("the warnings were %q and %q", half.Warnings, full.Warnings)
	}
}

func TestFlexIsHeldAtThePriceThatItMayBeBilled(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	full, err := r.AskFor("hi", models.ModelOptions{DryRun: true})
	r.Check(err)
	r.SetLimits(usage.Limit{Period: usage.Day, Amount: *full.Estimate * 3 / 4})
	half, err := r.AskFor("hi", models.ModelOptions{DryRun: true, Economy: true})
	if r.Check(err); *full.Estimate != 2**half.Estimate || half.Refusal == nil {
		t.Errorf("beside %v, a dry run gave %v and %v", full.Estimate, half.Estimate, half.Refusal)
	}
	r.WantError(enginetest.ErrorOf(r.AskFor("hi", models.ModelOptions{Economy: true})), call.BudgetExceeded)
}

func TestAFullEconomyTierNeverFallsBack(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Fault: simulator.RateLimited})
	_, err := r.AskFor("hi", models.ModelOptions{Economy: true})
	r.WantError(err, call.QuotaExceeded, "leave economy out")
	for _, sent := range r.API.Calls() {
		if sent.Tier != "flex" {
			t.Errorf("request %d was in the tier %q", sent.Number, sent.Tier)
		}
	}
}

func TestEconomyIsRefusedWhereThereIsNone(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	for _, opts := range []models.ModelOptions{{Model: "gemini-helium"}, {Model: simulator.UnlistedModel}, {Backend: "openrouter"}} {
		opts.Economy = true
		_, err := r.AskFor("hi", opts)
		r.WantError(err, call.InvalidInput, "no economy price")
	}
	picture, film := enginetest.ImageAt("a.png"), enginetest.WavesVideo()
	picture.Economy, picture.Backend, film.Economy = true, "vertex", true
	r.WantError(enginetest.ErrorOf(r.Draw(picture)), call.InvalidInput, "no economy price", "backend gemini")
	r.WantError(enginetest.ErrorOf(r.GenerateVideo(t.Context(), call.Caller{}, film)), call.InvalidInput, "no economy price")
	if len(r.API.Calls()) > 0 {
		t.Errorf("%d requests were sent", len(r.API.Calls()))
	}
}

func TestALargeDryRunMentionsEconomy(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	for count, mentions := range map[int]bool{1: false, 10: true} {
		req := imagegen.Request{Prompt: "a fox", Count: count, ModelOptions: models.ModelOptions{DryRun: true}}
		full := r.MustDraw(req)
		req.Economy = true
		half := r.MustDraw(req)
		if strings.Contains(strings.Join(full.Warnings, ""), half.Estimate.String()) != mentions || *full.Estimate != 2**half.Estimate || len(half.Warnings) > 0 {
			t.Errorf("%d pictures: %v with %q, and %v with %q", count, full.Estimate, full.Warnings, half.Estimate, half.Warnings)
		}
	}
}
