package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gemdeck/gemdeck/server/files"
)

// Caller is who asked for an operation. The zero value will do.
type Caller struct {
	// Client names the agent in the ledger.
	Client string
	// Root is the caller's project folder, where relative paths start.
	Root string
	// Progress, if set, is told what the call is doing, from any goroutine.
	Progress func(doing string)

	job *job // set by Run
}

// Report is the part that all results of work share.
type Report struct {
	// Bill is nil for local tools.
	*Bill
	Warnings []string `json:"warnings"`
}

func (r *Report) report() *Report { return r }

// result is a pointer to a struct that embeds Report.
type result interface{ report() *Report }

// call is one run of one operation.
type call struct {
	engine   *Engine
	by       Caller
	tool     string
	job      *job
	settings Settings
	scope    files.Scope
	// model and spending are nil until pickModel.
	model    *model
	spending *spending

	mu       sync.Mutex
	warnings []string
}

// perform frames an operation: it takes the settings of the moment, ties the
// work to the engine's life, and completes the report and the job.
func perform[R result](ctx context.Context, e *Engine, by Caller, tool string, work func(context.Context, *call) (R, error)) (res R, err error) {
	if !e.admit() {
		return res, AsError(context.Canceled)
	}
	defer e.work.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.life, cancel)()

	c := &call{engine: e, by: by, tool: tool, job: by.job}
	if c.job == nil {
		c.job = e.newJob(tool, by, cancel)
		defer func() { c.job.finish(ctx, res, err) }()
	}
	if c.settings, err = e.settings(); err != nil {
		return res, err
	}
	c.scope = e.scope(c.settings, by)

	done, err := func() (_ R, err error) {
		defer survive(&err)
		return work(ctx, c)
	}()
	bill := c.closeBill(context.WithoutCancel(ctx), err)
	if err != nil {
		failure := *AsError(err)
		failure.Bill = bill
		return res, &failure
	}
	*done.report() = Report{Bill: bill, Warnings: append([]string{}, c.warnings...)}
	return done, nil
}

// survive, deferred, turns a panic into an error: one bad call must not take the others' paid work with it.
func survive(err *error) {
	if bug := recover(); bug != nil {
		*err = errorf(APIError, "gemdeck has a bug, please report it: %v", bug)
	}
}

// performOnce is perform for work that writes to outputPath. While an identical
// request for an explicit path is running, it shares that one's result: clients
// repeat a call whose connection broke, and must not pay twice.
func performOnce[R result](ctx context.Context, e *Engine, by Caller, tool, outputPath string, request any, work func(context.Context, *call) (R, error)) (R, error) {
	if outputPath == "" {
		return perform(ctx, e, by, tool, work)
	}
	identity := sha256.New()
	if err := json.NewEncoder(identity).Encode([]any{tool, by.Root, request}); err != nil {
		return *new(R), invalid("%v", err)
	}
	for {
		led := false
		shared, err, _ := e.identical.Do(string(identity.Sum(nil)), func() (any, error) {
			led = true
			return perform(ctx, e, by, tool, work)
		})
		// The first caller may have given up before it sent anything; this one has not.
		if led || err == nil || AsError(err).Code != Cancelled || AsError(err).Bill != nil {
			return shared.(R), err
		}
	}
}

func (e *Engine) scope(settings Settings, by Caller) files.Scope {
	workDir := e.opts.WorkDir
	if filepath.Dir(workDir) == workDir { // desktop apps start their servers in /
		workDir = ""
	}
	return files.Scope{
		Base:             cmp.Or(settings.ProjectDir, by.Root, workDir, settings.OutputDir),
		UserHome:         e.opts.UserHome,
		Roots:            withOutputs(settings),
		AllowPrivateURLs: settings.AllowPrivateURLs,
		Store:            e.store,
	}
}

// withOutputs lets a confined agent use the folder that its unnamed results go to.
func withOutputs(settings Settings) []string {
	if len(settings.AllowedRoots) == 0 {
		return nil
	}
	return append(slices.Clone(settings.AllowedRoots), settings.OutputDir)
}

// warn adds to the result's warnings, each once.
func (c *call) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// progress says what the call is doing. A job stores it, so it holds no prompt or path.
func (c *call) progress(format string, args ...any) {
	doing := fmt.Sprintf(format, args...)
	c.job.doing.Store(&doing)
	if c.by.Progress != nil {
		c.by.Progress(doing)
	}
}
