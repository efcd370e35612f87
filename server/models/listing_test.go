package models_test

import (
	"cmp"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

func listingPath(r *enginetest.Rig) string {
	return filepath.Join(r.Options.Home, "openrouter-models.json")
}

func TestOpenRouterIsPricedByItsOwnList(t *testing.T) {
	r := enginetest.NewOn(t, providers.OpenRouter)
	r.Limit(1)
	foreign := engine.GenerateTextRequest{Prompt: "Hello", Grounding: true, ModelOptions: models.ModelOptions{Model: simulator.ForeignModel}}
	for _, e := range []*engine.Engine{r.Engine, r.Neighbour()} {
		result, err := e.GenerateText(t.Context(), call.Caller{}, foreign)
		r.Check(err)
		if len(result.Sources) != 1 || result.Sources[0].URL != simulator.SourceURL {
			t.Errorf("sources: %v", result.Sources)
		}
	}
	if limit := r.API.Calls()[0].MaxOutputTokens; r.API.ModelLists() != 1 || limit != 4096 {
		t.Errorf("%d lists were fetched, and the output limit was %d", r.API.ModelLists(), limit)
	}

	router := models.ModelOptions{Model: simulator.RouterModel}
	r.WantError(enginetest.ErrorOf(r.AskFor("Hello", router)), call.BudgetExceeded, "no known price")
	r.Set(func(s *call.Settings) { s.Limits = nil })
	r.Check(enginetest.ErrorOf(r.AskFor("Hello", router)))
	if int64(r.Spent()) != r.API.Bill() {
		t.Errorf("spent %d, billed %d", r.Spent(), r.API.Bill())
	}
}

func TestOpenRoutersListIsRenewedOrMadeDoWith(t *testing.T) {
	r := enginetest.NewOn(t, providers.OpenRouter)
	estimate := func() *usage.Money {
		t.Helper()
		result, err := r.AskFor("Hello", models.ModelOptions{Model: simulator.ForeignModel, DryRun: true})
		r.Check(err)
		return result.Estimate
	}
	keep := func(age time.Duration) {
		r.Write(listingPath(r), []byte(`{"BaseURL":"`+r.URL+`/api/v1","Fetched":"`+time.Now().Add(-age).Format(time.RFC3339)+
			`","Models":[{"ID":"acme/scribe","Capabilities":["text"],"Price":{}}]}`))
	}
	listed := *estimate()
	r.Write(listingPath(r), []byte("{damaged"))
	if *estimate() != listed {
		t.Error("a damaged list was not replaced")
	}
	if keep(time.Hour); *estimate() != 0 {
		t.Error("a recent list was not used")
	}
	if keep(25 * time.Hour); *estimate() != listed {
		t.Error("an old list was not renewed")
	}
	r.SignOut()
	if keep(25 * time.Hour); *estimate() != 0 {
		t.Error("an old list did not serve when no new one could be had")
	}
}

func TestALiveListMarksTheDifferences(t *testing.T) {
	for backend, missing := range map[providers.Backend]string{
		providers.Gemini: "my-model", providers.Vertex: "my-model", providers.OpenRouter: "gemini-helium",
	} {
		r := enginetest.NewOn(t, backend)
		r.Set(func(s *call.Settings) { s.Overrides = map[string]providers.Override{"my-model": {}} })
		list, err := r.ListModels(t.Context(), models.ListRequest{Live: true})
		r.Check(err)
		want := map[string]models.Listing{missing: models.NotServed, "my-model": models.NotServed, simulator.UnlistedModel: models.NotInCatalogue}
		for _, m := range list.Models {
			if m.Listing != cmp.Or(want[m.ID], models.Served) {
				t.Errorf("%s on %s is %s", m.ID, backend, m.Listing)
			}
			delete(want, m.ID)
		}
		if len(want) > 0 || list.Live != backend || slices.Contains(list.OtherVendors, simulator.ForeignModel) != (backend == providers.OpenRouter) {
			t.Errorf("the list of %s lacks %v, and has %v", list.Live, want, list.OtherVendors)
		}
		r.WantRequests(0)
	}
	r := enginetest.New(t)
	r.WantError(enginetest.ErrorOf(r.ListModels(t.Context(), models.ListRequest{Live: true, Provider: "openrouter"})), call.InvalidAPIKey, "OPENROUTER_API_KEY")
}
