package engine

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// ExportFormat is a file format for the ledger's calls, named by its extension.
type ExportFormat string

// The export formats.
const (
	CSV  ExportFormat = "csv"
	JSON ExportFormat = "json"
)

// ExportCalls saves the calls of a view to a new, private file in the output folder, and says how many there were.
func (e *Engine) ExportCalls(ctx context.Context, view usage.View, format ExportFormat) (path string, n int, err error) {
	settings, err := e.settings()
	if err != nil {
		return "", 0, err
	}
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return "", 0, err
	}
	view.Zone = settings.Zone
	export := ledger.ExportCSV
	if format == JSON {
		export = ledger.ExportJSON
	}
	path = filepath.Join(settings.OutputDir, "calls-"+files.UniqueName()+"."+string(format))
	if err = os.MkdirAll(settings.OutputDir, 0o700); err == nil {
		err = files.WriteAtomic(path, 0o600, func(w io.Writer) (err error) {
			n, err = export(ctx, w, view, settings.Zone)
			return err
		})
	}
	if err != nil {
		return "", 0, call.Errorf(call.FileWriteError, "the calls were not exported: %v", files.Describe(err))
	}
	return path, n, nil
}
