// Package tui is the terminal dashboard.
//
// There is one Bubble Tea model, in model.go. Each tab is a plain struct that
// lists the keys it offers and draws itself in the room it is given. Update does
// no I/O: queries run as feeds (feed.go) and actions as work (background.go), and
// the ledger is the only truth, whichever process wrote to it.
package tui

import (
	"context"
	"image"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

// Options are the surroundings of the dashboard.
type Options struct {
	Engine *engine.Engine
	Config Config
	// Setup is nil where there is nothing to set up, as in the demo.
	Setup  Setup
	Server Server
	// Open shows a file in the system's viewer.
	Open func(path string) error
	// CellSize, if set, returns the pixels in a cell, which some terminals tell only the system.
	CellSize func() image.Point
	// Now is the clock that dates and countdowns are drawn by.
	Now func() time.Time
	// Demo labels the screen as simulated.
	Demo bool
}

// Server is the MCP endpoint that this process hosts.
type Server struct {
	// Address is a host and a port.
	Address, URL, Token string
	// Problem says why nothing is hosted, which makes the dashboard a viewer.
	Problem string
}

// Config reads and changes the owner's settings and credentials.
type Config interface {
	call.Config
	// List describes every setting, also beside an error that says which is unusable.
	List() ([]Setting, error)
	Set(key, value string) error
	Unset(key string) error
	// SetLimit stores a scope's limit for a period, or removes it when amount is nil.
	SetLimit(scope usage.Scope, period usage.Period, amount *usage.Money) error
	SetPaused(scope usage.Scope, paused bool) error
	// SignedIn reports whether the default backend has a credential, without unlocking it.
	SignedIn() bool
	// SignIn tests a credential at no cost, stores it if it works, and says where.
	SignIn(ctx context.Context, credential call.Credential) (where string, warnings []string, err error)
	SignOut(ctx context.Context, backend providers.Backend) error
}

// Setting is one value in force.
type Setting struct {
	Key, Value string
	// Label is its name in a user's words.
	Label, Help string
	// Origin names the variable or the file that gave the value, or is "default".
	Origin string
}

// The settings and origins that the dashboard knows by name.
const (
	budgetKey     = "daily_budget_usd"
	pausedKey     = "paused"
	backendKey    = "backend"
	modelPrefix   = "models."
	storedOrigin  = "config.toml"
	defaultOrigin = "default"
)

// framesPerSecond keeps the wait for the renderer to half of a 60 Hz frame. It sleeps when nothing changes.
const framesPerSecond = 120

// Run shows the dashboard until the user quits or ctx ends, and restores the
// terminal. It reports whether the user left to watch the demo.
func Run(ctx context.Context, opts Options, terminal ...tea.ProgramOption) (wantsDemo bool, err error) {
	m := newModel(ctx, opts)
	defer m.stop()
	program := tea.NewProgram(m, append(terminal, tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())...)
	defer context.AfterFunc(ctx, func() { program.Send(tea.Quit()) })()
	_, err = program.Run()
	return m.wantsDemo, err
}
