package e2e

import (
	"bytes"
	"flag"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// TestMain puts this test binary on PATH as gemdeck, so that tests run the real command.
// It also hides the machine's own gcloud, which Vertex AI falls back on.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gemdeck": mainWithVitals, "gcloud": func() { os.Exit(1) }})
}

var program = flag.String("program", "gemdeck", "the program to run in place of this test binary")

// waitLimit is how long a test waits for what must happen. It is no measure of speed.
const waitLimit = 2 * time.Minute

// A world is a user with a throwaway home, a project folder and a key for the simulator.
type world struct {
	t        testing.TB
	api      *simulator.Simulator
	url      string // the simulator's address
	userHome string
	project  string
	// env is the whole environment of the commands that run. Later entries win.
	env []string
}

// waitOutMidnight waits for the next day if this one would end during a test.
// The commands run on the machine's clock, and a new day brings a new budget.
func waitOutMidnight(zone *time.Location) {
	year, month, day := time.Now().In(zone).Date()
	if left := time.Until(time.Date(year, month, day+1, 0, 0, 1, 0, zone)); left < waitLimit {
		time.Sleep(left)
	}
}

func newWorld(t testing.TB) *world {
	t.Helper()
	waitOutMidnight(time.UTC)
	w := &world{t: t, api: simulator.New(simulator.Options{SmallPictures: true}), userHome: t.TempDir(), project: t.TempDir()}
	api := httptest.NewServer(w.api)
	t.Cleanup(api.Close)
	w.url, w.env = api.URL, append(isolatedEnv(w.userHome, api), "PATH="+os.Getenv("PATH"))
	return w
}

// isolatedEnv keeps a command from the machine's own settings, keyring and network.
func isolatedEnv(userHome string, api *httptest.Server) []string {
	return []string{
		"HOME=" + userHome, "USERPROFILE=" + userHome,
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(userHome, "no-bus"),
		"GEMINI_API_KEY=" + simulator.Key,
		"GOOGLE_GEMINI_BASE_URL=" + api.URL, "GOOGLE_VERTEX_BASE_URL=" + api.URL, "OPENROUTER_BASE_URL=" + api.URL + "/api/v1",
		"GCE_METADATA_HOST=" + api.Listener.Addr().String(),
		"GCE_METADATA_ROOT=" + api.Listener.Addr().String(), "CLOUDSDK_CORE_CHECK_GCE_METADATA=false", // for a gcloud on PATH
		"GORACE=atexit_sleep_ms=0", // the race detector otherwise adds a second to every command
	}
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// home is where gemdeck keeps its state.
func (w *world) home() string { return filepath.Join(w.userHome, ".gemdeck") }

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.Command(*program, args...)
	cmd.Dir, cmd.Env = w.project, w.env
	markFamily(cmd)
	return cmd
}

// run returns what a command that must succeed prints.
func (w *world) run(args ...string) string {
	w.t.Helper()
	var stderr bytes.Buffer
	cmd := w.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("gemdeck %v: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// ledger opens the world's ledger, as one more process would.
func (w *world) ledger() *usage.Ledger {
	w.t.Helper()
	ledger, err := usage.Open(w.t.Context(), filepath.Join(w.home(), "gemdeck.db"))
	w.check(err)
	w.t.Cleanup(func() { _ = ledger.Close() })
	return ledger
}

// await fails the test unless the condition comes to hold.
func (w *world) await(what string, condition func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(waitLimit); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// stall keeps the simulator from answering until release is called, or the test ends.
func (w *world) stall() (release func()) {
	release = w.api.Stall()
	w.t.Cleanup(release)
	return release
}

func (w *world) awaitRequests(n int) {
	w.t.Helper()
	w.await("the request to arrive", func() bool { return len(w.api.Calls()) >= n })
}
