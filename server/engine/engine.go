// Package engine holds every gemdeck operation once, as a typed method. It
// knows nothing of MCP or terminals.
//
// A paid operation takes these steps, in this order:
//
//	check arguments and destination → pick model → load inputs → estimate →
//	hold → send → settle → save → record outputs
//
// call.go frames an operation, and spend.go is the only path to a billed
// request. Cancelling a context stops what has not been sent; what has been
// sent is always settled and saved. Every error returned is an [*Error].
package engine

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// Options are the surroundings of an Engine.
type Options struct {
	// Home holds the ledger and the files that gemdeck keeps.
	Home string
	// UserHome and WorkDir anchor the paths that callers type.
	UserHome, WorkDir string
	Config            Config
}

// Engine runs operations. It is safe for concurrent use, and so are several
// engines, in any processes, that share a home.
type Engine struct {
	opts   Options
	store  *files.Store
	pixels pixelLanes

	// life ends when Close begins. work counts the goroutines that Close waits for.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	inFlight atomic.Int32
	// budgetTurn lets one blocked call at a time ask the ledger again.
	budgetTurn chan struct{}
	identical  singleflight.Group
	tidied     sync.Map // keys: the folders cleared of what dead processes left
	presence   presence

	opening sync.Mutex
	ledger  *usage.Ledger

	mu       sync.Mutex
	chosen   map[Task]string // by SetModel
	adapters map[connection]providers.Provider
	leftJobs map[string]time.Time // by job.leave
}

// New returns an engine. It touches nothing until an operation needs it.
func New(opts Options) *Engine {
	e := &Engine{
		opts:       opts,
		store:      files.NewStore(opts.Home),
		pixels:     newPixelLanes(),
		budgetTurn: make(chan struct{}, 1),
		chosen:     map[Task]string{},
		leftJobs:   map[string]time.Time{},
		adapters:   map[connection]providers.Provider{},
	}
	e.life, e.end = context.WithCancel(context.Background())
	return e
}

// Ledger returns the shared ledger, opening it on first use. The engine closes it.
func (e *Engine) Ledger(ctx context.Context) (*usage.Ledger, error) {
	e.opening.Lock()
	defer e.opening.Unlock()
	if e.ledger == nil {
		ledger, err := usage.Open(ctx, e.ledgerPath())
		if err != nil {
			return nil, ledgerError(err)
		}
		e.ledger = ledger
	}
	return e.ledger, nil
}

func (e *Engine) ledgerPath() string { return filepath.Join(e.opts.Home, "gemdeck.db") }

// InFlight returns the number of this process's requests that hold money.
func (e *Engine) InFlight() int { return int(e.inFlight.Load()) }

// Close stops what has not been sent, waits until the rest is settled and
// saved, and closes the ledger.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.end()
	e.mu.Unlock()
	e.work.Wait()

	e.opening.Lock()
	defer e.opening.Unlock()
	if e.ledger == nil {
		return nil
	}
	return e.ledger.Close()
}

// admit adds to the work that Close waits for, unless Close has begun.
func (e *Engine) admit() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.life.Err() != nil {
		return false
	}
	e.work.Add(1)
	return true
}

// background runs a chore that ends with the engine's life.
func (e *Engine) background(chore func(ctx context.Context)) {
	if e.admit() {
		go func() {
			defer e.work.Done()
			chore(e.life)
		}()
	}
}

// pause waits for d, or returns why ctx ended first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// pollDelay is the wait before asking again about remote work: short while it is young.
func pollDelay(began time.Time) time.Duration {
	return min(100*time.Millisecond+time.Since(began)/4, 10*time.Second)
}
