// Package enginetest lets the tests of the engine, and of the packages beneath
// it, go through the front door.
package enginetest

import (
	"context"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

// A Rig is an engine with a real ledger in a throwaway home, and the real SDK talking to the simulator.
type Rig struct {
	*engine.Engine
	T   testing.TB
	API *simulator.Simulator
	// URL is the simulator's address.
	URL string
	// Project is the working directory.
	Project string
	Config  *Config
	// Options are those of the engine, and of each later [Rig.Neighbour].
	Options engine.Options
}

// Config is a [call.Config] that a test can change while calls run.
type Config struct {
	mu          sync.Mutex
	settings    call.Settings
	credentials map[providers.Backend]call.Credential
}

// Settings implements [call.Config].
func (c *Config) Settings() (call.Settings, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings, nil
}

// Credential implements [call.Config].
func (c *Config) Credential(_ context.Context, backend providers.Backend) (call.Credential, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.credentials[backend], nil
}

// New returns a rig whose simulator paints at an eighth of the real size: 128×128 for a 1K square.
func New(t testing.TB) *Rig {
	t.Helper()
	return NewWith(t, simulator.Options{SmallPictures: true})
}

// NewWith returns a rig with a simulator of these options.
func NewWith(t testing.TB, options simulator.Options) *Rig {
	t.Helper()
	r := &Rig{T: t, API: simulator.New(options), Project: t.TempDir()}
	api := httptest.NewServer(r.API)
	t.Cleanup(api.Close)
	userHome := t.TempDir()
	home := filepath.Join(userHome, ".gemdeck")
	r.URL, r.Config = api.URL, &Config{
		settings: call.Settings{
			Zone: time.UTC, Backend: providers.Gemini, Retries: 2, MaxLongEdge: 2048, Wait: 50 * time.Second,
			OutputDir: filepath.Join(home, "outputs"),
			BaseURLs:  map[providers.Backend]string{providers.Gemini: api.URL, providers.Vertex: api.URL, providers.OpenRouter: api.URL + "/api/v1"},
		},
		credentials: map[providers.Backend]call.Credential{},
	}
	r.SignIn(call.Credential{Backend: providers.Gemini, Key: simulator.Key})
	r.Options = engine.Options{Home: home, UserHome: userHome, WorkDir: r.Project, Config: r.Config}
	r.Engine = engine.New(r.Options)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// Neighbour is another process's engine on the same home.
func (r *Rig) Neighbour() *engine.Engine {
	e := engine.New(r.Options)
	r.T.Cleanup(func() { _ = e.Close() })
	return e
}

// Set changes the settings, also for calls that are running.
func (r *Rig) Set(change func(*call.Settings)) {
	r.Config.mu.Lock()
	defer r.Config.mu.Unlock()
	change(&r.Config.settings)
}

// Limit sets the daily budget.
func (r *Rig) Limit(dollars float64) {
	r.SetLimits(usage.Limit{Period: usage.Day, Amount: usage.Money(dollars * 1e9)})
}

// SetLimits replaces every limit.
func (r *Rig) SetLimits(limits ...usage.Limit) {
	r.Set(func(s *call.Settings) { s.Limits = limits })
}

// SignIn adds a credential.
func (r *Rig) SignIn(credential call.Credential) {
	r.Config.mu.Lock()
	defer r.Config.mu.Unlock()
	credential.Source = "the test"
	r.Config.credentials[credential.Backend] = credential
}

// Stall keeps the simulator from answering until release is called, or the test ends.
func (r *Rig) Stall() (release func()) {
	release = r.API.Stall()
	r.T.Cleanup(release)
	return release
}

// NewOn returns a Rig whose default and only backend is the one given.
func NewOn(t testing.TB, backend providers.Backend) *Rig {
	t.Helper()
	r := New(t)
	r.SignOut()
	r.MoveTo(backend)
	return r
}

// MoveTo signs in to a backend, and makes it the default.
func (r *Rig) MoveTo(backend providers.Backend) {
	credential := call.Credential{Backend: backend, Key: simulator.Key}
	if backend == providers.Vertex {
		r.Write("account.json", simulator.ServiceAccount(r.URL))
		credential = call.Credential{Backend: backend, Project: simulator.Project, File: r.Path("account.json")}
	}
	r.SignIn(credential)
	r.Set(func(s *call.Settings) { s.Backend = backend })
}

// SignOut forgets every credential.
func (r *Rig) SignOut() {
	r.Config.mu.Lock()
	defer r.Config.mu.Unlock()
	clear(r.Config.credentials)
}

// Settings returns the settings of the moment.
func (r *Rig) Settings() call.Settings {
	settings, _ := r.Config.Settings()
	return settings
}
