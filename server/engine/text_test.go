package engine_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/words"
)

func TestTheAnswerIsUnaltered(t *testing.T) {
	r := enginetest.New(t)
	const answer = "  <b>\"bold\"</b> & \x1b[31m\u2028\n\n"
	r.API.Always(simulator.Behaviour{Text: answer, Fault: simulator.Truncated})
	result, err := r.AskFor("hello", models.ModelOptions{})
	r.Check(err)
	var reported engine.TextResult
	r.Check(json.Unmarshal(call.OutcomeOf(result, nil).JSON, &reported))
	if reported.Text != answer || !reported.Truncated {
		t.Errorf("reported %q, truncated %v", reported.Text, reported.Truncated)
	}
	if sent := r.API.Calls()[0]; sent.MaxOutputTokens != models.DefaultOutputTokens {
		t.Errorf("the cap sent was %d", sent.MaxOutputTokens)
	}
}

func TestALongAnswerGoesToAFileThatIsNamedFirst(t *testing.T) {
	r := enginetest.New(t)
	answer := strings.Repeat("wörd ", 40_000)
	r.API.Always(simulator.Behaviour{Text: answer})
	result, err := r.GenerateText(t.Context(), call.Caller{}, engine.GenerateTextRequest{Prompt: "go on", AnswerOptions: words.AnswerOptions{MaxOutputTokens: 65_000}})
	r.Check(err)
	if string(r.Read(result.TextPath)) != answer {
		t.Error("the file does not hold the answer")
	}
	if reported := call.OutcomeOf(result, nil).JSON; len(reported) > 20_000 || !bytes.HasPrefix(reported, []byte(`{"success":true,"text_path":`)) {
		t.Errorf("reported %d bytes: %.60s", len(reported), reported)
	}
}

func TestEachArgumentReachesTheWireOrWarns(t *testing.T) {
	r := enginetest.New(t)
	req := engine.GenerateTextRequest{
		Prompt: "hello", System: "be brief", Temperature: new(0.25), AnswerOptions: words.AnswerOptions{MaxOutputTokens: 500,
			JSONSchema: json.RawMessage(`{"type":"object","properties":{"mood":{"type":"string"}}}`)}, Grounding: true,
	}
	result, err := r.GenerateText(t.Context(), call.Caller{}, req)
	r.Check(err)
	r.WantWarning(result.Report, "ignores temperature")
	if len(result.Sources) == 0 || result.Usage.SearchQueries == 0 || int64(*result.Cost) != r.API.Bill() {
		t.Errorf("sources %v, bill %+v, billed %d", result.Sources, result.Bill, r.API.Bill())
	}

	req.Model = "gemini-3-flash-preview"
	_, err = r.GenerateText(t.Context(), call.Caller{}, req)
	r.Check(err)
	for _, want := range []string{"be brief", `"temperature":0.25`, `"maxOutputTokens":500`, `"mood"`, "googleSearch", `"store":false`} {
		if body := r.API.Calls()[1].Body; !bytes.Contains(body, []byte(want)) {
			t.Errorf("%s is not in %s", want, body)
		}
	}
}
