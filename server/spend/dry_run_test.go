package spend_test

import (
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

func TestADryRunForetellsTheRefusal(t *testing.T) {
	for cause, c := range map[string]struct {
		model, backend string
		limit          float64
	}{
		"needs up to":                          {limit: 0.01},
		"$0":                                   {},
		"confirm_paid":                         {model: "gemini-3-pro-image", limit: 5},
		"Did you mean gemini-nano-banana-2.1?": {model: "nano-banan", limit: 5},
		"gemdeck login":                        {backend: "openrouter", limit: 5},
	} {
		r := enginetest.New(t)
		r.Limit(c.limit)
		req := enginetest.ImageAt("a.png")
		req.Model, req.Backend = c.model, c.backend
		want := call.AsError(enginetest.ErrorOf(r.Draw(req)))
		req.DryRun = true
		if got := r.MustDraw(req).Refusal; got == nil || got.Code != want.Code || got.Message != want.Message || !strings.Contains(got.Message, cause) {
			t.Errorf("%s: the dry run says %v, and the real call %v", cause, got, want)
		}
		r.WantRequests(0)
	}
}

func TestADryRunThatFitsHasNoRefusal(t *testing.T) {
	r := enginetest.New(t)
	r.Limit(5)
	req := enginetest.ImageAt("a.png")
	req.DryRun = true
	if refusal := r.MustDraw(req).Refusal; refusal != nil {
		t.Error(refusal)
	}
}
