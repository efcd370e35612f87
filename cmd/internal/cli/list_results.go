package cli

import (
	"cmp"
	"fmt"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/lists"
)

// showList prints where a list's results are, and returns an error unless every row is done.
func (out *printer) showList(result *lists.Result) error {
	isDryRun := result.Bill != nil && result.DryRun
	out.show(result, func() {
		if isDryRun {
			out.Notef("%d to do, %d unchanged", result.Remaining, result.Unchanged)
			out.noteReport(result.Report)
			return
		}
		out.Printf("%s", cmp.Or(result.TextPath, result.OutputDir))
		for _, failure := range result.Failed {
			out.Notef("row %d (%s) failed: %s", failure.Index, failure.Source, failure.Error.Message)
		}
		totals := fmt.Sprintf("%d saved, %d unchanged, %d failed", result.Saved, result.Unchanged, result.Failures)
		if result.Stopped != nil {
			totals += fmt.Sprintf(", %d not sent: %s", result.Remaining, result.Stopped.Message)
		}
		out.Notef("%s", totals)
		if result.Replaced != "" {
			out.Notef("the file it replaced is kept at %s", result.Replaced)
		}
		if result.ManifestPath != "" {
			out.Notef("manifest: %s", result.ManifestPath)
		}
		out.noteReport(result.Report)
	})
	if !isDryRun && result.Failures+result.Remaining > 0 {
		return exit.Reported(exit.Partial)
	}
	return nil
}
