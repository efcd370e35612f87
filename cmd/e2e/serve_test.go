//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/imaging/imagingtest"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

func lighthouse(path string) args { return args{"prompt": "a lighthouse", "output_path": path} }

func (w *world) wantWholePicture(name string) {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.project, name))
	w.check(err)
	_, _, err = imagingtest.Decode(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	w.check(err)
}

func (w *world) onlyCall() usage.Call {
	w.t.Helper()
	calls, err := w.ledger().Recent(w.t.Context(), 2)
	w.check(err)
	if len(calls) != 1 || len(w.api.Calls()) != 1 {
		w.t.Fatalf("%d requests, and the ledger holds %+v", len(w.api.Calls()), calls)
	}
	return calls[0]
}

func TestEightNewServersShareOneBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "DAILY_BUDGET_USD=1", "GEMDECK_WAIT_SECONDS=100")
	var calls []pendingCall
	for i := range 8 {
		agent := w.serve(fmt.Sprint("agent-", i))
		for range 25 {
			calls = append(calls, agent.start("generate_image", args{"prompt": "a lighthouse"}))
		}
	}
	made := 0
	for _, call := range calls {
		if result := call.result(); result.Success && result.Status == "" {
			made++
		} else if result.Error.Code != "BUDGET_EXCEEDED" {
			t.Fatal(result.JSON)
		}
	}
	stats, err := w.ledger().Stats(t.Context(), usage.StatsQuery{Zone: time.UTC})
	w.check(err)
	if billed := w.api.Bill(); billed > 1e9 || billed < 0.9e9 || int64(stats.Total.Cost) != billed || made != len(w.api.Calls()) {
		t.Errorf("billed %d for %d requests; %d succeeded, and the ledger has %+v", billed, len(w.api.Calls()), made, stats.Total)
	}
}

// startEndlessDownload starts a call that has paid for nothing, and waits for its input until it is dropped.
func (a *agent) startEndlessDownload() (call pendingCall, dropped func() bool) {
	var began, ended atomic.Bool
	host := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		began.Store(true)
		select {
		case <-r.Context().Done():
			ended.Store(true)
		case <-a.t.Context().Done():
		}
	}))
	a.t.Cleanup(host.Close)
	call = a.start("validate_image", args{"path": host.URL + "/a.png"})
	a.await("the download to begin", began.Load)
	return call, ended.Load
}

func TestPaidWorkOutlivesItsClient(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(paid, unpaid pendingCall){
		"cancellation": func(c, unpaid pendingCall) { c.cancel(); unpaid.cancel(); c.stdin.Close() },
		"end of input": func(c, _ pendingCall) { c.stdin.Close() },
		"broken pipe":  func(c, _ pendingCall) { c.hangUp() },
		"SIGTERM":      func(c, _ pendingCall) { c.check(c.cmd.Process.Signal(syscall.SIGTERM)) },
		"SIGHUP":       func(c, _ pendingCall) { c.check(c.cmd.Process.Signal(syscall.SIGHUP)) },
		"Ctrl-C":       func(c, _ pendingCall) { c.check(c.cmd.Process.Signal(os.Interrupt)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			release := w.stall()
			w.env = append(w.env, "GEMDECK_ALLOW_PRIVATE_URLS=true")
			call := w.serve("leaver").start("generate_image", lighthouse("a.png"))
			w.awaitRequests(1)
			unpaid, dropped := call.startEndlessDownload()
			leave(call, unpaid)
			// Only now has the server acted on the client's leaving, with the paid request still unanswered.
			w.await("the unpaid call to be dropped", dropped)
			release()
			if code := call.awaitExit(); code != 0 {
				t.Errorf("exit code %d: %s", code, &call.stderr)
			}
			w.wantWholePicture("a.png")
			if row := w.onlyCall(); row.State != usage.Settled || int64(*row.Cost) != w.api.Bill() {
				t.Errorf("recorded %+v", row)
			}
		})
	}
}

func TestASecondCtrlCExitsAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.stall()
	call := w.serve("impatient").start("generate_image", lighthouse("a.png"))
	w.awaitRequests(1)
	w.await("the server to exit", func() bool { return call.cmd.Process.Signal(os.Interrupt) != nil })
	if code := call.awaitExit(); code != exit.Cancelled {
		t.Errorf("exit code %d", code)
	}
}

func TestAKilledServersRequestCountsAndIsNotRepeated(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needFamilies()
	w.env = append(w.env, "GEMDECK_WAIT_SECONDS=0.1", "DAILY_BUDGET_USD=0.09")
	w.stall()
	victim := w.serve("victim")
	job := victim.call("generate_image", lighthouse("a.png")).JobID
	w.awaitRequests(1)
	victim.kill()

	// The hold blocks the next call until its lease lapses, and then counts against it.
	w.env = append(w.env, "GEMDECK_WAIT_SECONDS=100")
	next := w.serve("next")
	if result := next.call("generate_image", lighthouse("b.png")); result.Error.Code != "BUDGET_EXCEEDED" {
		t.Errorf("the next call gave %s", result.JSON)
	}
	if result := next.call("get_job", args{"job_id": job}); result.Status != "interrupted" {
		t.Errorf("the job gave %s", result.JSON)
	}
	row, err := w.ledger().Call(t.Context(), 1)
	w.check(err)
	if row.State != usage.Unknown || *row.Cost != *row.Estimate || len(w.api.Calls()) != 1 {
		t.Errorf("after %d requests the ledger has %+v", len(w.api.Calls()), row)
	}
}

func TestFiftySlowCallsDoNotHoldUpAQuickOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := w.stall()
	agent := w.serve("busy")
	var slow []pendingCall
	for range 50 {
		slow = append(slow, agent.start("generate_text", args{"prompt": "hello"}))
	}
	w.awaitRequests(50)
	if status := agent.call("get_status", nil); !status.Success {
		t.Error(status.JSON)
	}
	release()
	for _, call := range slow {
		if result := call.result(); !result.Success {
			t.Error(result.JSON)
		}
	}
}

func TestServingNeedsNoKeyAndFollowsSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "GEMINI_API_KEY=")
	agent := w.serve("early")
	if result := agent.call("generate_text", args{"prompt": "hello"}); result.Error.Code != "INVALID_API_KEY" {
		t.Errorf("without a key: %s", result.JSON)
	}
	login := w.command("login", "--stdin")
	login.Stdin = strings.NewReader(simulator.Key)
	w.check(login.Run())
	if result := agent.call("generate_text", args{"prompt": "hello"}); !result.Success {
		t.Errorf("after login: %s", result.JSON)
	}
	w.run("budget", "set", "0")
	if result := agent.call("generate_text", args{"prompt": "hello"}); result.Error.Code != "BUDGET_EXCEEDED" {
		t.Errorf("with a budget of 0: %s", result.JSON)
	}
	agent.stdin.Close()
	if code := agent.awaitExit(); code != 0 || agent.stderr.Len() > 0 {
		t.Errorf("exit code %d: %s", code, &agent.stderr)
	}
}

func TestAProxyAndABaseURLsPathAreHonoured(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var asked atomic.Value
	proxy := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		asked.Store(r.Host)
		http.StripPrefix("/team/gemini", w.api).ServeHTTP(rw, r)
	}))
	defer proxy.Close()
	// Go sends no loopback address to a proxy, so the API needs a name.
	w.env = append(w.env, "HTTP_PROXY="+proxy.URL, "GOOGLE_GEMINI_BASE_URL=http://gateway.localhost/team/gemini")
	w.run("text", "hello")
	if asked.Load() != "gateway.localhost" || len(w.api.Calls()) != 1 {
		t.Errorf("the proxy was asked for %v", asked.Load())
	}
}
