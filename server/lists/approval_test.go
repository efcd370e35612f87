package lists_test

import (
	"context"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/lists"
	"github.com/gemdeck/gemdeck/usage"
)

func TestAnApprovalDoesNotCoverFilesThatGrewMeanwhile(t *testing.T) {
	for _, economy := range []bool{false, true} {
		r := enginetest.New(t)
		r.Set(func(s *call.Settings) { s.AskAbove = new(usage.Money) })
		ask := func(table string, length time.Duration) (*lists.Result, error) {
			r.Write("in/a.wav", enginetest.Silence(1000, time.Second))
			by := call.Caller{Awaiting: func(ctx context.Context, job usage.Job) {
				r.Write("in/a.wav", enginetest.Silence(1000, length))
				_ = r.Decide(ctx, job.ID, true)
			}}
			return rig{Rig: r}.callOn(t.Context(), r.Engine, by, "analyze_audio", args{"path": "in", "each": true, "output_path": table, "economy": economy})
		}
		if _, err := ask("grown.json", 10*time.Minute); len(r.API.Calls()) > 0 {
			t.Errorf("ten minutes went on the approval of a second: %v", err)
		}
		r.Check(enginetest.ErrorOf(ask("same.json", time.Second)))
		r.WantRequests(1)
	}
}
