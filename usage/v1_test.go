package usage

import (
	"bytes"
	"testing"
	"time"
)

// The first version's server was killed in mid-call.
func TestFirstVersionsLedgerOpensWhole(t *testing.T) {
	w, l := openReleased(t, "v1", "2027-01-04T10:07:01Z")
	ctx := t.Context()
	wantReleasedCalls(t, l, "v1")
	if out := must(l.Outputs(ctx, 0, 10)); len(out) != 2 || out[0].Path != "/project/hero.png" || out[0].Bytes != 22615 ||
		out[0].Replaced != "/home/.gemdeck/replaced/20270104-100653-4suxomxy-hero.png" || *out[0].Cost != 34_675_500 {
		t.Errorf("outputs: %+v", out)
	}
	if job := must(l.Job(ctx, "rbg74bl3skdz")); job.State != JobDone || !bytes.Contains(job.Result, []byte("simulated answer")) {
		t.Errorf("the finished job: %+v", job)
	}
	if agents := must(l.Agents(ctx)); len(agents) != 1 || agents[0].Client != "codex" || *agents[0].Limit != 5*Dollar {
		t.Errorf("agents: %+v", agents)
	}
	if upload := must(l.FindUpload(ctx, "5e2b")); upload.Name != "files/a1" || upload.MIME != "video/mp4" {
		t.Errorf("upload: %+v", upload)
	}

	w.pass(time.Minute)
	if today := must(l.Standing(ctx, nil)); today.Spent != 148_841_500 || today.Held != 0 {
		t.Errorf("once the killed server's hold has lapsed: %+v", today)
	}
	if job := must(l.Job(ctx, "svtppv5lwip7")); job.State != JobInterrupted {
		t.Errorf("the killed server's job: %+v", job)
	}
	if id := hold(t, l, charge(Cent)); id != 11 {
		t.Errorf("the next call is number %d", id)
	}
}
