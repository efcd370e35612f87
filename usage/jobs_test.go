package usage

import (
	"bytes"
	"encoding/json"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func fileHolds(path, text string) bool { return bytes.Contains(must(os.ReadFile(path)), []byte(text)) }

func TestAJobAcrossProcesses(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	runner, other := w.process(), w.process()
	check(runner.StartJob(ctx, Job{ID: "j", Tool: "generate_video"}))
	check(runner.UpdateJob(ctx, Job{ID: "j", Progress: "rendering"}))
	want(t, "progress", must(other.Jobs(ctx))[0].Progress, "rendering")
	check(other.CancelJob(ctx, "j"))
	wantError(t, other.CancelJob(ctx, "nope"), ErrNotFound)
	want(t, "cancel requested", must(runner.Job(ctx, "j")).CancelRequested, true)
	check(runner.FinishJob(ctx, Job{ID: "j", State: JobDone, Result: json.RawMessage(`"a private answer"`)}, ""))
	wantError(t, runner.FinishJob(ctx, Job{ID: "j", State: JobFailed}, ""), ErrEnded)
	check(runner.Close())

	w.pass(keepJobsFor)
	want(t, "result", string(must(other.Job(ctx, "j")).Result), `"a private answer"`)
	w.pass(time.Second)
	_, err := other.Job(ctx, "j")
	wantError(t, err, ErrNotFound)
	check(other.Close())
	want(t, "answer lingers", fileHolds(w.path, "a private answer"), false)
}

func TestExactlyOneProcessClaimsAnOrphan(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	dead := w.process()
	check(dead.StartJob(ctx, Job{ID: "local"}))
	check(dead.StartJob(ctx, Job{ID: "remote"}))
	check(dead.UpdateJob(ctx, Job{ID: "remote", Resume: json.RawMessage(`"operations/1"`)}))
	want(t, "claimed while alive", len(must(w.process().ClaimOrphans(ctx))), 0)
	w.pass(time.Minute)
	want(t, "claimed by its owner", len(must(dead.ClaimOrphans(ctx))), 0)
	check(dead.Close())
	w.pass(time.Minute)

	var claims atomic.Int32
	var wg sync.WaitGroup
	for range 6 {
		l := w.process()
		wg.Go(func() {
			for _, j := range must(l.ClaimOrphans(ctx)) {
				want(t, "resume", string(j.Resume), `"operations/1"`)
				claims.Add(1)
			}
		})
	}
	wg.Wait()
	want(t, "claims", claims.Load(), 1)
	jobs := must(w.process().Jobs(ctx))
	want(t, jobs[0].ID, jobs[0].State, JobRunning)
	want(t, jobs[1].ID, jobs[1].State, JobInterrupted)
}

func TestAgentsAreListedWhileTheyBeat(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l := w.process()
	for _, id := range []string{"silent", "leaving", "beating"} {
		check(l.Heartbeat(ctx, Agent{ID: id}))
	}
	check(l.Leave(ctx, "leaving"))
	w.pass(2 * HeartbeatEvery)
	check(l.Heartbeat(ctx, Agent{ID: "beating", Client: "codex", Limit: new(Dollar)}))
	want(t, "agents", len(must(l.Agents(ctx))), 2)
	w.pass(HeartbeatEvery)
	agents := must(l.Agents(ctx))
	want(t, "agents", len(agents), 1)
	want(t, "limit", *agents[0].Limit, Dollar)
	want(t, "connected for", agents[0].Seen.Sub(agents[0].Joined), 2*HeartbeatEvery)
}

func TestUploadsAreFoundUntilTheyExpire(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l := w.process()
	u := Upload{Name: "files/a", URI: "uri", MIME: "video/mp4", Expires: w.now().Add(time.Hour)}
	check(l.RememberUpload(ctx, "kept", u))
	want(t, "upload", must(l.FindUpload(ctx, "kept")), u)
	_, err := l.FindUpload(ctx, "other")
	wantError(t, err, ErrNotFound)
	w.pass(time.Hour)
	_, err = l.FindUpload(ctx, "kept")
	wantError(t, err, ErrNotFound)
}
