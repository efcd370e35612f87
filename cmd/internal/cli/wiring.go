package cli

import (
	"cmp"
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/credentials"
	"github.com/gemdeck/gemdeck/cmd/internal/notify"
	"github.com/gemdeck/gemdeck/cmd/internal/secrets"
	"github.com/gemdeck/gemdeck/cmd/internal/setup"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
)

// process is what the commands know of the program that they run in.
type process struct {
	version string
	getenv  func(string) string
	now     func() time.Time
	args    []string
	// workDir, when set, stands in for the working directory.
	workDir string
	// isCopy is set in the detached process that does another's paid work.
	isCopy bool
	notice func(line string)
}

// engineFunc returns the engine, making it on first use. Call it only while a command runs.
type engineFunc func() *engine.Engine

// wiring joins the settings, the credentials and the engine of one home. A command takes the parts that it needs.
type wiring struct {
	home string
	// homeErr says why there is no home. Only help can be given then.
	homeErr     error
	settings    *config.Store
	vault       *secrets.Vault
	credentials *credentials.Store
	engine      engineFunc
	// started is the engine once it exists.
	started atomic.Pointer[engine.Engine]
}

// wire opens no file.
func wire(proc process) *wiring {
	w := &wiring{}
	w.home, w.homeErr = config.Home(proc.getenv)
	// Without either folder, paths that need it fail with their own message.
	workDir, _ := os.Getwd()
	workDir = cmp.Or(proc.workDir, workDir)
	userHome, _ := os.UserHomeDir()
	w.vault = secrets.New(w.home, proc.getenv)
	w.settings = config.New(w.home, workDir, proc.getenv, w.vault.Has)
	w.engine = sync.OnceValue(func() *engine.Engine {
		w.started.Store(engine.New(engine.Options{
			Home: w.home, UserHome: userHome, WorkDir: workDir,
			Config: w.credentials, Now: proc.now, Notice: proc.notice,
			Alert: notify.Notifier{Dir: w.home, Getenv: proc.getenv, Notice: proc.notice}.Deliver,
		}))
		return w.started.Load()
	})
	w.credentials = credentials.New(w.settings, w.vault, func(ctx context.Context, c call.Credential) error {
		return w.engine().CheckCredential(ctx, c)
	})
	return w
}

func (w *wiring) setupSteps() setup.Steps {
	return setup.Steps{Settings: w.settings, Credentials: w.credentials}
}

func (w *wiring) dashboardConfig() dashboardConfig {
	return dashboardConfig{w.credentials, w.settings}
}

func (w *wiring) paidCallsInFlight() int {
	if e := w.started.Load(); e != nil {
		return e.InFlight()
	}
	return 0
}

// whileUnlocked runs f at a moment when stopping this process would not lock others out of the ledger.
func (w *wiring) whileUnlocked(f func()) {
	if e := w.started.Load(); e != nil {
		e.WhileUnlocked(f)
		return
	}
	f()
}

// close waits for paid work to be saved.
func (w *wiring) close() error {
	if e := w.started.Load(); e != nil {
		return e.Close()
	}
	return nil
}
