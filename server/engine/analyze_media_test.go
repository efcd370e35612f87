package engine_test

import (
	"encoding/json"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/words"
)

func TestAMediumIsAnsweredToASchema(t *testing.T) {
	r := enginetest.New(t)
	r.Write("invoice.pdf", enginetest.BlankPDF(1))
	result, err := r.AnalyzeDocument(t.Context(), call.Caller{}, engine.AnalyzeMediaRequest{
		File: "invoice.pdf", AnswerOptions: words.AnswerOptions{JSONSchema: json.RawMessage(`{"type":"object","properties":{"total":{"type":"number"}},"required":["total"]}`)},
	})
	r.Check(err)
	var answer struct{ Total *float64 }
	if err := json.Unmarshal([]byte(result.Text), &answer); err != nil || answer.Total == nil {
		t.Errorf("%s (%v)", result.Text, err)
	}
}

func TestAnalyzeFilePassesAPictureOn(t *testing.T) {
	r := enginetest.New(t)
	r.Write("picture.mp4", r.Encoded(enginetest.Gradient(32, 32), imaging.PNG))
	_, err := r.Analyze(engine.AnalyzeMediaRequest{File: "picture.mp4"})
	r.Check(err)
	if tool := r.Rows()[0].Tool; tool != "analyze_image" {
		t.Errorf("it went through %s", tool)
	}
}
