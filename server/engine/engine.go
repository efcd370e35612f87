// Package engine offers every gemdeck operation once, as a typed method, and
// itself holds the paid ones. It knows nothing of MCP or terminals.
//
// A paid operation takes these steps, each with the package that does it:
//
//	plan the destination (output) → pick the model (models) → load inputs (input) →
//	estimate (models) → hold, send, settle (spend) → save (output)
//
// Cancelling a context stops what has not been sent; what has been sent is
// always settled and saved. Every error returned is a [*call.Error].
package engine

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/alert"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/history"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
	"github.com/gemdeck/gemdeck/usage"
)

// Options are the surroundings of an Engine.
type Options struct {
	// Home holds the ledger and the files that gemdeck keeps.
	Home string
	// UserHome and WorkDir anchor the paths that callers type.
	UserHome, WorkDir string
	Config            call.Config
	// Now is the clock that decides days, prices and ages. Nil means the real one.
	Now func() time.Time
	// Notice, if set, receives lines for the user that belong to no call, such as an upgrade's progress.
	Notice func(line string)
	// Alert, if set, takes alerts to the owner.
	Alert alert.Deliver
}

// Engine runs operations. It is safe for concurrent use, and so are several
// engines, in any processes, that share a home.
type Engine struct {
	opts    Options
	life    *jobs.Lifetime
	gate    imaging.Gate
	uploads *input.Uploads
	store   *output.Store
	models  *models.Registry
	spender *spend.Spender
	jobs    *jobs.Runner
	alerts  *alert.Alerter
	history *history.Library

	presence presence

	opening sync.Mutex
	ledger  *usage.Ledger
	upgrade atomic.Pointer[string] // the latest word of the ledger's upgrade, while that lasts
}

// New returns an engine. It touches nothing until an operation needs it.
func New(opts Options) *Engine {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	e := &Engine{opts: opts, life: jobs.NewLifetime()}
	e.uploads = input.NewUploads(e.Ledger, opts.Now)
	e.store = output.NewStore(opts.Home, &e.gate, e.Ledger, e.life.Go)
	e.history = history.New(opts.Config, e.Ledger, e.store.Files())
	e.spender = spend.New(opts.Config, e.Ledger)
	e.alerts = alert.New(opts.Config, e.Ledger, opts.Now, opts.Alert)
	e.spender.OnLimit = func(ctx context.Context, n spend.LimitNotice) { e.alerts.Limit(ctx, n.Gauge, n.Reached) }
	e.models = models.NewRegistry(opts.Home, opts.Config, e.spender.FreeBackend, opts.Now)
	e.jobs = jobs.NewRunner(e.life, opts.Config, e.Ledger, e.store, opts.Now, map[string]jobs.Resumer{
		videoTool: {Collect: e.resumeVideo, KeptFor: videoKeptFor},
		imageTool: {Collect: e.resumeBatch, KeptFor: batchKeptFor},
	})
	return e
}

func (e *Engine) settings() (call.Settings, error) { return call.ReadSettings(e.opts.Config) }

// Gate returns the one gate that every picture in this process passes.
func (e *Engine) Gate() *imaging.Gate { return &e.gate }

// Ledger returns the shared ledger, opening it on first use. The engine closes it.
func (e *Engine) Ledger(ctx context.Context) (*usage.Ledger, error) {
	e.opening.Lock()
	defer e.opening.Unlock()
	if e.ledger == nil {
		ledger, err := usage.OpenWith(ctx, e.ledgerPath(), usage.Options{Now: e.opts.Now, Progress: e.noteUpgrade})
		if e.upgrade.Store(nil); err != nil {
			return nil, call.LedgerError(err)
		}
		e.ledger = ledger
		e.life.Go(func(ctx context.Context) { e.history.KeepExpiring(ctx, ledger) })
	}
	return e.ledger, nil
}

func (e *Engine) noteUpgrade(line string) {
	if e.upgrade.Store(&line); e.opts.Notice != nil {
		e.opts.Notice(line)
	}
}

// Upgrading describes the upgrade of a large ledger, which calls wait for. It is empty at any other time.
func (e *Engine) Upgrading() string {
	if line := e.upgrade.Load(); line != nil {
		return *line
	}
	return ""
}

func (e *Engine) ledgerPath() string { return filepath.Join(e.opts.Home, "gemdeck.db") }

// InFlight returns the number of this process's requests that hold money.
func (e *Engine) InFlight() int { return e.spender.InFlight() }

// Close stops what has not been sent, waits until the rest is settled and
// saved, and closes the ledger.
func (e *Engine) Close() error {
	e.life.Close()
	e.alerts.Close()
	e.jobs.Close(context.Background())
	defer e.store.Files().Close()

	e.opening.Lock()
	defer e.opening.Unlock()
	if e.ledger == nil {
		return nil
	}
	return e.ledger.Close()
}

// ThumbnailDir is where the dashboard keeps small copies of pictures.
func (e *Engine) ThumbnailDir() string {
	return filepath.Join(e.store.Files().CacheDir(), "thumbnails")
}
