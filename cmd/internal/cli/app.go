package cli

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/secrets"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/guard"
)

// app is what every command works with. Making one reads and writes nothing.
type app struct {
	*printer
	getenv  func(string) string
	version string

	// The rest is set by wire, before a command runs.
	home   string
	config *config.Store
	vault  *secrets.Vault
	engine *engine.Engine
	// running is engine again, for the signal handler's goroutine.
	running atomic.Pointer[engine.Engine]
}

// run runs one command line, waits for paid work to be saved, and returns the exit code.
func (a *app) run(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if a.engine == nil && err != nil { // cobra turned the command line down
		err = exit.Usagef("%v\nRun `%s --help` for usage.", err, cmd.CommandPath())
	}
	code := a.exitCode(err)
	if a.engine != nil {
		if err := a.engine.Close(); err != nil {
			a.Notef("warning: %v", err)
		}
	}
	return code
}

// wire joins the settings, the credentials and the engine.
func (a *app) wire() (err error) {
	if a.home, err = config.Home(a.getenv); err != nil {
		return err
	}
	// Without either folder, paths that need it fail with their own message.
	workDir, _ := os.Getwd()
	userHome, _ := os.UserHomeDir()
	a.vault = secrets.New(a.home, a.getenv)
	a.config = config.New(a.home, workDir, a.getenv, a.vault.Has)
	a.engine = engine.New(engine.Options{
		Home: a.home, UserHome: userHome, WorkDir: workDir,
		Config: engineConfig{a.config, a.vault},
	})
	a.running.Store(a.engine)
	return nil
}

func (a *app) paidCallsInFlight() int {
	if e := a.running.Load(); e != nil {
		return e.InFlight()
	}
	return 0
}

// token returns the bearer token of the HTTP endpoint, making it on first use.
func (a *app) token() (string, error) { return guard.Token(filepath.Join(a.home, "token")) }

// engineFunc returns the engine. Call it only while a command runs.
type engineFunc func() *engine.Engine
