package models_test

import (
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/words"
	"github.com/gemdeck/gemdeck/usage"
)

func TestTheHoldCoversTheMediumsRealLength(t *testing.T) {
	r := enginetest.NewWith(t, simulator.Options{LinkLength: 2 * time.Hour})
	r.Write("long.wav", enginetest.Silence(72_000, 5*time.Hour))
	r.Write("book.pdf", enginetest.BlankPDF(900))
	for i, file := range []string{"long.wav", "book.pdf", "https://youtu.be/abc"} {
		_, err := r.Analyze(engine.AnalyzeMediaRequest{File: file})
		r.Check(err)
		if row := r.Rows()[i]; *row.Estimate > 4**row.Cost {
			t.Errorf("%s cost %s, and as much as %s was held", file, row.Cost, row.Estimate)
		}
	}
	if limit := r.API.Calls()[0].MaxOutputTokens; limit <= models.DefaultOutputTokens {
		t.Errorf("a five-hour transcript may take only %d tokens", limit)
	}
	r.WantHoldsCovered()

	r.Limit(float64(r.Spent())/1e9 + 0.10)
	_, err := r.Analyze(engine.AnalyzeMediaRequest{File: "https://youtu.be/abc"})
	r.WantError(err, call.BudgetExceeded)
	_, err = r.Analyze(engine.AnalyzeMediaRequest{File: "https://youtu.be/abc", Start: "1:00:00", End: "1:01:00"})
	r.Check(err)
	r.WantRequests(4)
}

func TestPagesBoundAPDFThatNoServiceCounts(t *testing.T) {
	r := enginetest.NewOn(t, providers.OpenRouter)
	r.Limit(0.05)
	r.Write("letter.pdf", enginetest.BlankPDF(3))
	r.Write("opaque.pdf", enginetest.BlankPDF(0))
	dry, err := r.Analyze(engine.AnalyzeMediaRequest{File: "letter.pdf", ModelOptions: models.ModelOptions{DryRun: true}})
	r.Check(err)
	_, err = r.Analyze(engine.AnalyzeMediaRequest{File: "letter.pdf"})
	r.Check(err)
	if held := *r.Rows()[0].Estimate; held != *dry.Estimate {
		t.Errorf("%s was held, and %s announced", held, dry.Estimate)
	}
	r.WantHoldsCovered()
	_, err = r.Analyze(engine.AnalyzeMediaRequest{File: "opaque.pdf"})
	r.WantError(err, call.BudgetExceeded)
}

func TestAnotherVendorsVideoIsNotHeldAtGooglesRate(t *testing.T) {
	r := enginetest.NewOn(t, providers.OpenRouter)
	r.Write(listingPath(r), []byte(`{"BaseURL":"`+r.URL+`/api/v1","Fetched":"`+time.Now().Format(time.RFC3339)+
		`","Models":[{"ID":"acme/viewer","Capabilities":["analyze_video"],"MaxInputTokens":100000,"Price":{"Input":1000000000}}]}`))
	dry, err := r.Analyze(engine.AnalyzeMediaRequest{File: r.SampleMedium("card.mp4"), ModelOptions: models.ModelOptions{Model: "acme/viewer", DryRun: true}})
	if r.Check(err); *dry.Estimate < usage.Dollar/10 {
		t.Errorf("%s does not cover the model's window", dry.Estimate)
	}
}

func TestOpenRoutersSearchResultsAreHeldAsInput(t *testing.T) {
	r := enginetest.NewOn(t, providers.OpenRouter)
	_, err := r.GenerateText(t.Context(), call.Caller{}, engine.GenerateTextRequest{
		Prompt: "Hello", Grounding: true, AnswerOptions: words.AnswerOptions{MaxOutputTokens: 50}, ModelOptions: models.ModelOptions{Model: simulator.ForeignModel},
	})
	r.Check(err)
	const spareSearches = (models.SearchesPerCall - 1) * 14_000_000 // on a dear model they would not cover the results
	if row := r.Rows()[0]; *row.Cost > *row.Estimate-spareSearches {
		t.Errorf("it cost %d, and %d was held", *row.Cost, *row.Estimate)
	}
}
