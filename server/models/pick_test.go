package models_test

import (
	"slices"
	"testing"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

func TestModelIDs(t *testing.T) {
	r := enginetest.New(t)
	routed, err := r.AskFor("hello", models.ModelOptions{Model: "models/gemini-2.5-pro"})
	r.Check(err)
	r.WantWarning(routed.Report, "gemini-3.8-flash")
	if sent := r.API.Calls()[0].Model; sent != "gemini-2.5-pro" || int64(*routed.Cost) != r.API.Bill() {
		t.Errorf("sent %s, and reported %d of %d billed", sent, *routed.Cost, r.API.Bill())
	}

	if short, err := r.AskFor("hello", models.ModelOptions{Model: "3.8-Flash", DryRun: true}); err != nil || short.Model != "gemini-3.8-flash" {
		t.Errorf("the dashboard's short name gave %+v, %v", short, err)
	}

	_, err = r.AskFor("hello", models.ModelOptions{Model: "gemini-2.0-flash"})
	r.WantError(err, call.ModelUnavailable, "gemini-3")
	r.WantRequests(1)

	_, err = r.AskFor("hello", models.ModelOptions{Model: "gemini-9"})
	r.WantError(err, call.ModelUnavailable)
	if sent := r.API.Calls()[1].Model; sent != "gemini-9" {
		t.Errorf("an unknown id was sent as %s", sent)
	}
}

func TestImagenIsRetiredOnBothGoogleBackends(t *testing.T) {
	r := enginetest.New(t)
	r.MoveTo(providers.Vertex)
	for _, backend := range []string{"gemini", "vertex"} {
		_, err := r.GenerateImage(t.Context(), call.Caller{}, imagegen.Request{Prompt: "a cat", ModelOptions: models.ModelOptions{Model: "imagen-4.0-generate-001", Backend: backend}})
		r.WantError(err, call.ModelUnavailable, "gemini-nano-banana-2.1")
	}
	r.WantRequests(0)
}

func TestWhatCannotBeDoneIsRefusedBeforeAnyHold(t *testing.T) {
	r := enginetest.NewOn(t, providers.OpenRouter)
	for _, tool := range enginetest.ModelTools() {
		switch {
		case !slices.Contains(tool.Backends, providers.OpenRouter):
			r.WantError(tool.Call(r, models.ModelOptions{}), call.ModelUnavailable, "backend gemini")
			r.WantError(tool.Call(r, models.ModelOptions{Model: "acme/unheard-of"}), call.InvalidInput, "backend gemini")
		case tool.Name != "generate_text":
			r.WantError(tool.Call(r, models.ModelOptions{Model: simulator.ForeignModel}), call.InvalidInput, "such as gemini-")
		}
	}
	r.WantError(enginetest.ErrorOf(r.AskFor("Hello", models.ModelOptions{Model: "gemini-helium"})), call.ModelUnavailable, "backend gemini", "gemini-3.5-flash-lite")
	r.WantError(enginetest.ErrorOf(r.Draw(imagegen.Request{Prompt: "Hills", Grounding: true})), call.InvalidInput, "backend gemini")
	t.Setenv("PATH", "")
	r.Write("old.flv", []byte("FLV\x01\x05\x00\x00\x00\x09\x00\x00\x00\x00"))
	r.WantError(enginetest.ErrorOf(r.AnalyzeVideo(t.Context(), call.Caller{}, engine.AnalyzeMediaRequest{File: "old.flv"})), call.InvalidInput, "backend openrouter", "ffmpeg -i")
	r.WantRequests(0)
	for _, row := range r.Rows() {
		if row.State != usage.Refused {
			t.Errorf("money was held: %+v", row)
		}
	}
}
