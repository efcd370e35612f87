package models_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
)

func updatePrices(r *enginetest.Rig, lower bool) *models.PriceReport {
	report, err := r.ComparePrices(r.T.Context())
	r.Check(err)
	r.Check(r.StorePrices(report, lower))
	return report
}

func ratesOf(r *enginetest.Rig, id string) map[string]float64 {
	list, err := r.Neighbour().ListModels(r.T.Context(), models.ListRequest{})
	r.Check(err)
	return list.Models[slices.IndexFunc(list.Models, func(m models.Info) bool { return m.ID == id })].Rates
}

func TestAnUpdateLetsANewModelInUnderALimit(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.Limit(1)
	_, err := r.AskFor("hi", models.ModelOptions{Model: simulator.UnlistedModel})
	r.WantError(err, call.BudgetExceeded, "gemdeck models update")
	for _, change := range updatePrices(r, false).Changes {
		if change.Model != simulator.UnlistedModel {
			t.Errorf("an unchanged price was reported: %+v", change)
		}
	}
	answer, err := r.AskFor("hi", models.ModelOptions{Model: simulator.UnlistedModel})
	if r.Check(err); int64(*answer.Cost) != r.API.Bill() {
		t.Errorf("it cost %v, and was billed %d", answer.Cost, r.API.Bill())
	}
	if again := updatePrices(r, false); len(again.Changes) > 0 {
		t.Errorf("still to do: %+v", again.Changes)
	}
}

func TestALowerRateNeedsItsOwnConfirmation(t *testing.T) {
	t.Parallel()
	const id = "gemini-3.1-pro-preview"
	r := enginetest.New(t)
	r.API.ListPrice("google/"+id, map[string]string{"prompt": "0.000003", "completion": "0.000006"})
	for _, step := range []struct {
		lower  bool
		output float64
	}{{false, 12}, {true, 6}} {
		updatePrices(r, step.lower)
		if rates := ratesOf(r, id); rates["input"] != 3 || rates["output"] != step.output || rates["cached_input"] != 0.2 {
			t.Errorf("with lower %v: %v", step.lower, rates)
		}
	}
}

func TestAPriceThatCannotBeRightIsIgnored(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	listed := map[string]map[string]string{
		"gemini-3.8-flash":       {"prompt": "0", "completion": "0"},
		"gemini-3.6-flash":       {"prompt": "0.0000015"},
		"gemini-4-argon":         {"prompt": "0.000000004", "completion": "0.00000002"},
		"gemini-4-neon":          {"prompt": "0.003", "completion": "0.015"},
		"gemini-nano-banana-2.1": {"prompt": "0.000002", "completion": "0.000008"},
		simulator.UnlistedModel:  {"prompt": "-1", "completion": "-1"},
	}
	for id, rates := range listed {
		r.API.ListPrice("google/"+id, rates)
	}
	if report := updatePrices(r, true); len(report.Changes) > 0 || len(report.Ignored) != len(listed) {
		t.Errorf("%+v", report)
	}
}

func TestDamagedPricesRefuseCallsUntilReplaced(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	updatePrices(r, false)
	r.Check(os.WriteFile(filepath.Join(r.Options.Home, "prices.json"), []byte("{"), 0o600))
	_, err := r.AskFor("hi", models.ModelOptions{})
	r.WantError(err, call.InvalidInput, "gemdeck models update")
	updatePrices(r, false)
	_, err = r.AskFor("hi", models.ModelOptions{})
	r.Check(err)
}
