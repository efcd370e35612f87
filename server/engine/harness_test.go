package engine

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// A rig is an engine with a real ledger in a throwaway home, and the real SDK talking to the simulator.
type rig struct {
	*Engine
	t   *testing.T
	api *simulator.Simulator
	// url is the simulator's address.
	url string
	// project is the working directory.
	project string
	config  *rigConfig
}

// rigConfig is a Config that a test can change while calls run.
type rigConfig struct {
	mu          sync.Mutex
	settings    Settings
	credentials map[providers.Backend]Credential
}

func (c *rigConfig) Settings() (Settings, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings, nil
}

func (c *rigConfig) Credential(_ context.Context, backend providers.Backend) (Credential, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.credentials[backend], nil
}

// newRig's simulator paints at an eighth of the real size: 128×128 for a 1K square.
func newRig(t *testing.T) *rig {
	t.Helper()
	return newRigWith(t, simulator.Options{SmallPictures: true})
}

func newRigWith(t *testing.T, options simulator.Options) *rig {
	t.Helper()
	r := &rig{t: t, api: simulator.New(options), project: t.TempDir()}
	api := httptest.NewServer(r.api)
	t.Cleanup(api.Close)
	userHome := t.TempDir()
	home := filepath.Join(userHome, ".gemdeck")
	r.url, r.config = api.URL, &rigConfig{
		settings: Settings{
			Zone: time.UTC, Backend: providers.Gemini, Retries: 2, MaxLongEdge: 2048, Wait: 50 * time.Second,
			OutputDir: filepath.Join(home, "outputs"),
			BaseURLs:  map[providers.Backend]string{providers.Gemini: api.URL, providers.Vertex: api.URL, providers.OpenRouter: api.URL + "/api/v1"},
		},
		credentials: map[providers.Backend]Credential{},
	}
	r.signIn(Credential{Backend: providers.Gemini, Key: simulator.Key})
	r.Engine = New(Options{Home: home, UserHome: userHome, WorkDir: r.project, Config: r.config})
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// neighbour is another process's engine on the same home.
func (r *rig) neighbour() *Engine {
	e := New(r.opts)
	r.t.Cleanup(func() { _ = e.Close() })
	return e
}

func (r *rig) set(change func(*Settings)) {
	r.config.mu.Lock()
	defer r.config.mu.Unlock()
	change(&r.config.settings)
}

func (r *rig) limit(dollars float64) {
	r.set(func(s *Settings) { s.Limit = new(usage.Money(dollars * 1e9)) })
}

func (r *rig) signIn(credential Credential) {
	r.config.mu.Lock()
	defer r.config.mu.Unlock()
	credential.Source = "the test"
	r.config.credentials[credential.Backend] = credential
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// wantError checks an error's code, and that its message holds each phrase.
func (r *rig) wantError(err error, code Code, phrases ...string) {
	r.t.Helper()
	if err == nil {
		r.t.Fatalf("no error, want %s", code)
	}
	if got := AsError(err).Code; got != code {
		r.t.Errorf("got %s (%v), want %s", got, err, code)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			r.t.Errorf("%q lacks %q", err, phrase)
		}
	}
}

func (r *rig) wantWarning(report Report, phrase string) {
	r.t.Helper()
	if !strings.Contains(strings.Join(report.Warnings, "\n"), phrase) {
		r.t.Errorf("no warning with %q among %q", phrase, report.Warnings)
	}
}

func (r *rig) wantRequests(n int) {
	r.t.Helper()
	if got := len(r.api.Calls()); got != n {
		r.t.Errorf("%d requests were sent, want %d", got, n)
	}
}

// rows returns the ledger's calls, oldest first.
func (r *rig) rows() []usage.Call {
	r.t.Helper()
	ledger, err := r.Ledger(r.t.Context())
	r.check(err)
	rows, err := ledger.Recent(r.t.Context(), 1000)
	r.check(err)
	slices.SortFunc(rows, func(a, b usage.Call) int { return int(a.ID - b.ID) })
	return rows
}

// wantStates checks the whole ledger, oldest call first.
func (r *rig) wantStates(want ...usage.State) {
	r.t.Helper()
	var got []usage.State
	for _, row := range r.rows() {
		got = append(got, row.State)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the ledger holds %v, want %v", got, want)
	}
}

// spent returns today's total, once nothing is held.
func (r *rig) spent() usage.Money {
	r.t.Helper()
	budget, err := r.Budget(r.t.Context())
	r.check(err)
	if budget.Held != 0 {
		r.t.Errorf("%s is still held", budget.Held)
	}
	return budget.Spent
}

// stall keeps the simulator from answering until release is called, or the test ends.
func (r *rig) stall() (release func()) {
	release = r.api.Stall()
	r.t.Cleanup(release)
	return release
}

// await fails the test unless the condition comes to hold. Its deadline is no measure of speed.
func (r *rig) await(what string, condition func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) awaitRequest() {
	r.t.Helper()
	r.await("the request to arrive", func() bool { return len(r.api.Calls()) > 0 })
}

// path returns where a name that is relative to the project leads.
func (r *rig) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.project, name)
}

func (r *rig) write(name string, content []byte) {
	r.t.Helper()
	r.check(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.check(os.WriteFile(r.path(name), content, 0o644))
}

func (r *rig) read(name string) []byte {
	r.t.Helper()
	content, err := os.ReadFile(r.path(name))
	r.check(err)
	return content
}

func (r *rig) encoded(img image.Image, format imaging.Format) []byte {
	r.t.Helper()
	var content bytes.Buffer
	r.check(imaging.Encode(&content, img, format, 0))
	return content.Bytes()
}

func (r *rig) decoded(content []byte) (image.Image, imaging.Info) {
	r.t.Helper()
	img, info, err := imaging.Decode(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	r.check(err)
	return img, info
}

// wantPicture decodes a file whole, and checks what it is.
func (r *rig) wantPicture(name string, format imaging.Format, width, height int) {
	r.t.Helper()
	if _, got := r.decoded(r.read(name)); got.Format != format || got.Width != width || got.Height != height {
		r.t.Errorf("%s is %s %d×%d, want %s %d×%d", name, got.Format, got.Width, got.Height, format, width, height)
	}
}

// gradient is an opaque picture whose corners all differ.
func gradient(width, height int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetNRGBA(x, y, color.NRGBA{R: uint8(255 * x / width), G: uint8(255 * y / height), B: 90, A: 255})
		}
	}
	return img
}

// later runs a call in the background, and returns a function that waits for it.
func later[R any](call func() (R, error)) (wait func() (R, error)) {
	wait = sync.OnceValues(call)
	go wait() //nolint:errcheck // the test collects the result by calling wait
	return wait
}
