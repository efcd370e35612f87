package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// useSimulator replaces the world's simulator with one of these options.
func (w *world) useSimulator(options simulator.Options) {
	w.api = simulator.New(options)
	api := httptest.NewServer(w.api)
	w.t.Cleanup(api.Close)
	w.url, w.env = api.URL, append(w.env, isolatedEnv(w.userHome, api)...)
}

// putPrompts writes a list of so many different rows.
func (w *world) putPrompts(name string, rows int) {
	var text strings.Builder
	text.WriteString("prompt,name\n")
	for i := range rows {
		fmt.Fprintf(&text, "item %d,%[1]d\n", i)
	}
	w.put(name, []byte(text.String()))
}

// finish follows a call that became a job to its end.
func (a *agent) finish(result toolResult) toolResult {
	for result.Status == "running" {
		result = a.call("get_job", args{"job_id": result.JobID})
	}
	return result
}

// paidRows counts how often each row was billed.
func (w *world) paidRows() (times map[string]int, total int) {
	times = map[string]int{}
	for _, c := range w.api.Calls() {
		if c.Billed > 0 {
			times[c.Prompt]++
			total++
		}
	}
	return times, total
}

func (w *world) wantWholeList(result toolResult, rows int) {
	w.t.Helper()
	var got struct {
		Saved     int `json:"saved_count"`
		Unchanged int `json:"unchanged_count"`
	}
	if w.check(json.Unmarshal([]byte(result.JSON), &got)); !result.Success || got.Saved+got.Unchanged != rows {
		w.t.Fatal(result.JSON)
	}
}

// wantExactBill checks that every row was paid for once, and that the ledger has just that.
func (w *world) wantExactBill(rows int) {
	w.t.Helper()
	standing, err := w.ledger().Standing(w.t.Context(), nil)
	w.check(err)
	if times, total := w.paidRows(); len(times) != rows || total != rows || int64(standing.Spent) != w.api.Bill() || standing.Held != 0 {
		w.t.Errorf("%d rows were paid %d times, at %d, and the ledger has %+v", len(times), total, w.api.Bill(), standing)
	}
}

// TestSoakOfLists interrupts a list again and again, and has two agents finish it at once.
func TestSoakOfLists(t *testing.T) {
	rows, kills := 24, 2
	if *soakLong {
		rows, kills = 1000, 12
	}
	for tool, arguments := range map[string]args{
		"generate_image": {"prompts_file": "list.csv", "output_dir": "out"},
		"analyze_image":  {"images": "in", "each": true, "output_path": "answers.csv"},
	} {
		// interrupt lets some more rows through, and stops the server while others are under way.
		interrupt := func(t *testing.T, stop func(*world, *agent)) *world {
			t.Parallel()
			w := newWorld(t)
			w.useSimulator(simulator.Options{SmallPictures: true, Latency: 50 * time.Millisecond, Limits: simulator.Limits{AtOnce: 4}})
			w.putPrompts("list.csv", rows)
			for i, picture := 0, w.samplePicture(imaging.JPEG, 16, 16); i < rows; i++ {
				w.put(fmt.Sprintf("in/%d.jpg", i), picture)
			}
			for kill := range kills {
				server := w.serve("soak")
				server.start(tool, arguments)
				w.await("more rows", func() bool { times, _ := w.paidRows(); return len(times) >= (kill+1)*rows/(kills+1) })
				stop(w, server)
			}
			one, other := w.serve("one"), w.serve("other")
			first, second := one.start(tool, arguments), other.start(tool, arguments)
			w.wantWholeList(one.finish(first.result()), rows)
			w.wantWholeList(other.finish(second.result()), rows)
			return w
		}
		t.Run(tool+"/killed by its client", func(t *testing.T) {
			interrupt(t, func(_ *world, server *agent) { killProcess(server.cmd.Process.Pid) }).wantExactBill(rows)
		})
		t.Run(tool+"/power cuts", func(t *testing.T) {
			lost := 0 // replies that had not arrived, or not reached their line of the journal
			w := interrupt(t, func(w *world, server *agent) {
				server.kill()
				w.expireLease()
				var dry struct {
					Unchanged int `json:"unchanged_count"`
				}
				probe := args{"dry_run": true}
				maps.Copy(probe, arguments)
				w.check(json.Unmarshal([]byte(w.serve("probe").call(tool, probe).JSON), &dry))
				if saved, _ := filepath.Glob(filepath.Join(w.project, "out", "*.jpg")); tool == "generate_image" && len(saved) > dry.Unchanged {
					t.Errorf("%d pictures are saved, and %d count as done", len(saved), dry.Unchanged)
				}
				_, paid := w.paidRows()
				lost = paid - dry.Unchanged
			})
			calls, err := w.ledger().Recent(t.Context(), 10*rows)
			w.check(err)
			var settled, unknown int64
			for _, c := range calls {
				switch c.State {
				case usage.Settled:
					settled += int64(*c.Cost)
				case usage.Unknown:
					unknown += int64(*c.Cost)
				}
			}
			if _, paid := w.paidRows(); paid != rows+lost || w.api.Bill() < settled || w.api.Bill() > settled+unknown {
				t.Errorf("%d rows and %d lost replies were paid %d times, at %d; the ledger has %d, and %d unknown", rows, lost, paid, w.api.Bill(), settled, unknown)
			}
		})
	}
}

// TestSoakOfListBatches cuts the power before a batch's start is confirmed, while it waits, and while it is collected.
func TestSoakOfListBatches(t *testing.T) {
	t.Parallel()
	rows := 24
	if *soakLong {
		rows = 1000
	}
	w, ready := newWorld(t), make(chan struct{})
	w.api.ProcessBatches(simulator.Batching{StartWait: make(chan struct{}), Until: ready})
	w.putPrompts("list.csv", rows)
	arguments := args{"prompts_file": "list.csv", "output_dir": "out", "economy": true}
	cutOnce := func(what string, condition func() bool) {
		server := w.serve("soak")
		server.start("generate_image", arguments)
		w.await(what, condition)
		server.kill()
		w.expireLease()
	}
	cutOnce("the batch", func() bool { return len(w.api.Batches()) > 0 })
	cutOnce("a poll", func() bool { return w.api.Batches()[0].Polls > 0 })
	close(ready)
	cutOnce("a picture", func() bool { saved, _ := os.ReadDir(filepath.Join(w.project, "out")); return len(saved) > 0 })

	server := w.serve("last")
	w.wantWholeList(server.finish(server.call("generate_image", arguments)), rows)
	if w.wantExactBill(rows); len(w.api.Batches()) != 1 {
		t.Errorf("the batches are %+v", w.api.Batches())
	}
}
