package usage

import (
	"bytes"
	"testing"
	"time"
)

// The second version's processes were killed with a batch queued, an approval waiting and an answer undelivered.
func TestSecondVersionsLedgerOpensWhole(t *testing.T) {
	w, l := openReleased(t, "v2", "2027-01-04T17:00:39Z")
	ctx := t.Context()
	wantReleasedCalls(t, l, "v2")

	shop := Scope{Project: "/home/me/shop"}
	if job := must(l.Job(ctx, "apttyf3felzz")); !job.Delivered.IsZero() || job.Request == "" || !bytes.Contains(job.Result, []byte("simulated answer")) {
		t.Errorf("the undelivered answer: %+v", job)
	}
	if asked := must(l.Approvals(ctx)); len(asked) != 1 || *asked[0].Estimate != 574_063_500 || asked[0].Project != shop.Project {
		t.Errorf("approvals: %+v", asked)
	}
	if alerts := must(l.Alerts(ctx, 0)); len(alerts) != 2 || alerts[0].Event != "limit_reached" {
		t.Errorf("alerts: %+v", alerts)
	}
	if out := must(l.Outputs(ctx, 0, 10)); len(out) != 2 || out[1].Prompt != "a red fox" || out[1].KeptAt() != out[0].Replaced || out[0].Replaced == "" {
		t.Errorf("outputs: %+v", out)
	}
	if found := must(l.FindEntries(ctx, EntryQuery{Words: "fox nig", Limit: 10})); len(found) != 1 || len(found[0].Inputs) != 1 {
		t.Errorf("history: %+v", found)
	}
	want(t, "saved by economy", must(l.Stats(ctx, StatsQuery{})).Saved, 317_250)

	w.pass(time.Minute)
	// A call that went unlogged is in its project's limit, by a digest.
	if g := must(l.Gauges(ctx, Limits{{Period: Month, Scope: shop}}, nil))[0]; g.Spent != 71_666_750+200_600 || g.Held != 48_637_500 || g.Queued != g.Held {
		t.Errorf("with no process alive: %+v", g)
	}
	if orphans := must(l.ClaimOrphans(ctx)); len(orphans) != 1 || orphans[0].ID != "govhrx76y6c7" {
		t.Errorf("the batch's job: %+v", orphans)
	}
	check(l.EndBatch(ctx, Batch{First: 9, Last: 10}, false, Failure{}))
	want(t, "held once the batch has ended", must(l.Standing(ctx, nil)).Held, 0)
}
