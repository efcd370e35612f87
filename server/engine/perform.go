package engine

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/output"
)

// frame is what every operation starts with.
type frame struct {
	*call.Call
	job *jobs.Job
	in  input.Loader
	out output.Writer
}

// perform runs an operation as a job, under the settings of the moment, and completes its report.
func perform[R call.Result](ctx context.Context, e *Engine, by call.Caller, tool string, work func(context.Context, frame) (R, error)) (R, error) {
	return jobs.Do(ctx, e.jobs, tool, by.Client, func(ctx context.Context, job *jobs.Job) (none R, err error) {
		settings, err := e.settings()
		if err != nil {
			return none, err
		}
		settings.NoUsageLog = settings.NoUsageLog || job.Unlogged()
		by.Progress, by.Project = job.Track(by.Progress), cmp.Or(by.EntryProject, e.projectOf(settings, by.Root))
		c, scope := &call.Call{ID: job.ID, Tool: tool, Caller: by, Settings: settings}, e.scope(settings, by)
		if ctx.Value(approvalKey{}) != nil {
			scope.Trail = job.Trail()
		}
		draft := e.history.Begin(ctx, c, scope.Base)
		scope = draft.Watch(scope)
		var scratch files.Scratch
		defer scratch.Discard()
		result, err := recovering(ctx, work, frame{
			Call: c, job: job, in: input.Loader{Scope: scope, Gate: &e.gate, Scratch: &scratch, Warn: c.Warn}, out: e.store.Writer(c, scope),
		})
		if draft.End(ctx, result, err); err != nil {
			failure := *call.AsError(err)
			failure.Warnings = c.Warnings()
			return none, &failure
		}
		result.ReportPart().Warnings = c.Warnings()
		e.store.Writer(c, scope).Abridge(result)
		return result, nil
	})
}

// recovering returns a panic in work as its error.
func recovering[Arg, R any](ctx context.Context, work func(context.Context, Arg) (R, error), arg Arg) (_ R, err error) {
	defer call.RecoverToError(&err)
	return work(ctx, arg)
}

func (e *Engine) scope(settings call.Settings, by call.Caller) files.Scope {
	workDir := e.opts.WorkDir
	if filepath.Dir(workDir) == workDir { // desktop apps start their servers in /
		workDir = ""
	}
	return files.Scope{
		Base:             cmp.Or(settings.ProjectDir, by.Root, workDir, settings.OutputDir),
		UserHome:         e.opts.UserHome,
		Roots:            withOutputs(settings, by.KeptInputs),
		AllowPrivateURLs: settings.AllowPrivateURLs,
		Store:            e.store.Files(),
	}
}

// withOutputs lets a confined agent use the folder that its unnamed results go to.
func withOutputs(settings call.Settings, keptInputs []string) []string {
	if len(settings.AllowedRoots) == 0 {
		return nil
	}
	return slices.Concat(settings.AllowedRoots, []string{settings.OutputDir}, keptInputs)
}
