package engine

import (
	"cmp"
	"context"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// Budget returns where today's spending and every limit stand, over all processes.
func (e *Engine) Budget(ctx context.Context) (*call.Budget, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	return e.spender.Budget(ctx, settings)
}

// Accounts returns the spending, limits and pause of everything, of each project and of each agent.
func (e *Engine) Accounts(ctx context.Context) ([]usage.Account, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	accounts, err := ledger.Accounts(ctx, settings.Limits, settings.Pauses(), settings.Zone)
	if err != nil {
		return nil, call.LedgerError(err)
	}
	return accounts, nil
}

// projectOf returns the project in which a caller was started, or "". No argument can change it.
func (e *Engine) projectOf(settings call.Settings, root string) string {
	return files.ProjectOf(cmp.Or(settings.ProjectDir, root, e.opts.WorkDir), e.opts.UserHome)
}

// ProjectAt returns the project of a folder as a person types it.
func (e *Engine) ProjectAt(dir string) (string, error) {
	path, err := files.Scope{Base: e.opts.WorkDir, UserHome: e.opts.UserHome}.Resolve(dir)
	if err != nil {
		return "", call.Invalid("project: %v", err)
	}
	project := files.ProjectOf(path, e.opts.UserHome)
	if project == "" {
		return "", call.Invalid("%s is no project: calls made from the home folder or the root have none", path)
	}
	return project, nil
}

// WhileUnlocked runs f at a moment when this process does not have the ledger locked, and keeps it so until f returns.
func (e *Engine) WhileUnlocked(f func()) {
	e.opening.Lock()
	defer e.opening.Unlock()
	if e.ledger == nil {
		f()
		return
	}
	e.ledger.WhileUnlocked(f)
}
