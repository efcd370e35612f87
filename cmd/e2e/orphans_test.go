package e2e

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// expireLease stands for the 30 seconds after which a dead process's work is known to be abandoned.
func (w *world) expireLease() {
	w.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(w.home(), "gemdeck.db")+"?_pragma=busy_timeout(10000)")
	w.check(err)
	defer db.Close()
	_, err = db.Exec(`UPDATE holds SET lease_until = 0; UPDATE jobs SET lease_until = 0`)
	w.check(err)
}

// orphanVideo kills a command that is waiting for a video, lets the video finish, and returns the job's id.
func (w *world) orphanVideo(flags ...string) string {
	w.t.Helper()
	w.needFamilies()
	finished := make(chan struct{})
	w.api.Always(simulator.Behaviour{Until: finished})
	cmd := w.command(append([]string{"video", "waves", "--out", "waves.mp4", "--confirm-paid"}, flags...)...)
	w.check(cmd.Start())
	w.await("the first poll", func() bool { return len(w.api.Videos()) > 0 && w.api.Videos()[0].Polls > 0 })
	killFamily(cmd)
	_ = cmd.Wait()
	close(finished)
	w.expireLease()
	jobs, err := w.ledger().Jobs(w.t.Context())
	w.check(err)
	return jobs[0].ID
}

func (w *world) wantVideoCollectedOnce() {
	w.t.Helper()
	saved, err := os.ReadFile(filepath.Join(w.project, "waves.mp4"))
	w.check(err)
	if video := w.api.Videos()[0]; !bytes.Equal(saved, video.Content) || video.Downloads > 1 || len(w.api.Calls()) != 1 {
		w.t.Errorf("%d bytes were saved after %d requests and %d downloads", len(saved), len(w.api.Calls()), video.Downloads)
	}
	calls, err := w.ledger().Recent(w.t.Context(), 10)
	w.check(err)
	if len(calls) != 1 || calls[0].State != usage.Settled || int64(*calls[0].Cost) != w.api.Bill() {
		w.t.Errorf("the ledger holds %+v for a bill of %d", calls, w.api.Bill())
	}
}

func TestOneOfSeveralIdleServersCollectsAnOrphanedVideo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	id := w.orphanVideo()
	servers := []*agent{w.serve("a"), w.serve("b"), w.serve("c")}
	w.await("the download", func() bool { return w.api.Videos()[0].Downloads > 0 })
	for _, server := range servers {
		if got := server.call("get_job", args{"job_id": id}); !got.Success || got.Status != "done" || !strings.Contains(got.JSON, "waves.mp4") {
			t.Error(got.JSON)
		}
	}
	w.wantVideoCollectedOnce()
}

func TestJobsWaitCollectsAnOrphanedVeoVideo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	account := filepath.Join(w.userHome, "account.json")
	for _, variable := range w.env {
		if url, ok := strings.CutPrefix(variable, "GOOGLE_VERTEX_BASE_URL="); ok {
			w.check(os.WriteFile(account, simulator.ServiceAccount(url), 0o600))
		}
	}
	w.env = append(w.env, "GOOGLE_APPLICATION_CREDENTIALS="+account, "GCP_PROJECT_ID="+simulator.Project)
	if out := w.run("jobs", "wait", w.orphanVideo("--backend", "vertex")); !strings.HasSuffix(out, "waves.mp4\n") {
		t.Error(out)
	}
	w.wantVideoCollectedOnce()
}

func TestAnyOtherOrphanedJobIsInterruptedAndNotSentAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needFamilies()
	w.env = append(w.env, "GEMDECK_WAIT_SECONDS=1")
	w.stall()
	dying := w.serve("a")
	id := dying.call("generate_speech", args{"text": "Hello"}).JobID
	w.awaitRequests(1)
	dying.kill()
	w.expireLease()
	if got := w.serve("b").call("get_job", args{"job_id": id}); got.Success || got.Status != "interrupted" {
		t.Error(got.JSON)
	}
	calls, err := w.ledger().Recent(t.Context(), 10)
	if w.check(err); len(calls) != 1 || calls[0].State != usage.Unknown || len(w.api.Calls()) != 1 {
		t.Errorf("%+v after %d requests", calls, len(w.api.Calls()))
	}
}
