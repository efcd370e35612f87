package engine

import (
	"cmp"
	"context"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/history"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// History returns the library of what was made.
func (e *Engine) History() *history.Library { return e.history }

// KeepsHistory reports whether calls are being recorded, each under its caller's project.
func (e *Engine) KeepsHistory() bool {
	settings, err := e.settings()
	return err == nil && settings.KeepsHistory()
}

// GetHistory runs [history.Library.Find].
func (e *Engine) GetHistory(ctx context.Context, by call.Caller, req history.Request) (*history.List, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	by.Project = e.projectOf(settings, by.Root)
	return e.history.Find(ctx, by, settings, e.scope(settings, by), req)
}

// RestoreEntry brings back the files that an entry saved, to where it saved them or, if there is only one, to path.
func (e *Engine) RestoreEntry(ctx context.Context, by call.Caller, id int64, path string) (*output.ImageResult, error) {
	entry, err := e.history.Entry(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case len(entry.Outputs) == 0:
		return nil, call.Invalid("entry %d saved no file; `gemdeck history show %[1]d` has what it did", id)
	case len(entry.Outputs) > 1 && path != "":
		return nil, call.Invalid("entry %d saved %d files, which cannot all go to %s", id, len(entry.Outputs), path)
	}
	by.EntryProject = entry.Project
	return e.RestoreVersions(ctx, by, path, entry.Outputs...)
}

// RestoreVersions puts outputs back as they were saved, at path if that is set. What is there now is kept.
func (e *Engine) RestoreVersions(ctx context.Context, by call.Caller, path string, versions ...usage.Output) (*output.ImageResult, error) {
	return perform(ctx, e, by, "restore", func(ctx context.Context, f frame) (*output.ImageResult, error) {
		result := &output.ImageResult{}
		var lastErr error
		for i, version := range versions {
			var file output.File
			now, err := e.history.Locate(ctx, version)
			if err == nil {
				file, err = f.out.SaveVersion(ctx, now.Path, version, cmp.Or(path, version.Path))
			}
			if err != nil {
				lastErr, result.Failed = err, append(result.Failed, output.Failure{Index: i + 1, Error: call.AsError(err)})
			} else {
				result.Images = append(result.Images, file)
			}
		}
		if len(result.Images) == 0 {
			return nil, lastErr
		}
		return result, nil
	})
}
