package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

func TestABatchSurvivesAKillBeforeItsStartIsConfirmed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needFamilies()
	w.api.ProcessBatches(simulator.Batching{StartWait: make(chan struct{})})
	cmd := w.command("generate", "a fox", "--count", "3", "--out", "fox.png", "--economy")
	w.check(cmd.Start())
	w.await("the batch", func() bool { return len(w.api.Batches()) > 0 })
	killFamily(cmd)
	_ = cmd.Wait()
	w.expireLease()
	standing, err := w.ledger().Standing(t.Context(), nil)
	if w.check(err); standing.Spent != 0 || standing.Held == 0 {
		t.Errorf("with no process alive: %+v", standing)
	}
	jobs, err := w.ledger().Jobs(t.Context())
	w.check(err)

	servers := []*agent{w.serve("a"), w.serve("b")}
	for _, server := range servers {
		if got := server.call("get_job", args{"job_id": jobs[0].ID}); !got.Success || !strings.Contains(got.JSON, "fox-3.png") || !strings.Contains(got.JSON, "saved_usd") {
			t.Error(got.JSON)
		}
	}
	stats, err := w.ledger().Stats(t.Context(), usage.StatsQuery{})
	w.check(err)
	if batches := w.api.Batches(); len(batches) != 1 || batches[0].Downloads != 1 || int64(stats.Total.Cost) != w.api.Bill() || stats.Saved != stats.Total.Cost {
		t.Errorf("%+v were billed %d, and the ledger has %+v", batches, w.api.Bill(), stats)
	}
	_, err = os.Stat(filepath.Join(w.project, "fox-1.png"))
	w.check(err)
}
