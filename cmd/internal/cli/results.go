package cli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/lists"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// showResult prints what a tool returned. A kind of result without words of its own is shown as JSON.
func (out *printer) showResult(result any) error {
	switch result := result.(type) {
	case *output.ImageResult:
		return out.showImages(result)
	case *edit.Validation:
		return out.showValidation(result)
	case *edit.Conversion:
		out.showConversion(result)
	case *edit.Sheet:
		out.showSheet(result)
	case *edit.Comparison:
		out.showComparison(result)
	case *engine.TextResult:
		out.showText(result)
	case *lists.Result:
		return out.showList(result)
	case *output.RecordingResult:
		out.showRecording(result)
	default:
		out.printJSON(call.OutcomeOf(result, nil))
	}
	return nil
}

func (out *printer) showText(result *engine.TextResult) {
	out.show(result, func() {
		if result.Whole != "" {
			out.Printf("%s", result.Whole)
		} else if result.IsSaved {
			out.Printf("%s", result.TextPath)
		}
		if len(result.FilesSent) > 0 {
			out.Notef("sent: %s", strings.Join(result.FilesSent, ", "))
		}
		for _, file := range result.FilesLeftOut {
			out.Notef("left out: %s, which is %s", file.Path, file.Reason)
		}
		out.printBoxes(result.Boxes)
		out.noteSources(result.Sources)
		out.noteReport(result.Report)
	})
}

// showImages prints each saved path, and returns an error if part of the batch failed.
func (out *printer) showImages(result *output.ImageResult) error {
	out.show(result, func() {
		for _, file := range result.Images {
			out.printFile(file)
		}
		for _, failure := range result.Failed {
			out.Notef("number %d failed: %s", failure.Index, failure.Error.Message)
		}
		if result.Text != "" {
			out.Notef("%s", result.Text)
		}
		out.noteSources(result.Sources)
		out.noteReport(result.Report)
	})
	if len(result.Failed) > 0 {
		return exit.Reported(exit.Partial)
	}
	return nil
}

func (out *printer) showRecording(result *output.RecordingResult) {
	out.show(result, func() {
		if result.File != nil {
			out.printFile(*result.File)
		}
		out.noteReport(result.Report)
	})
}

// showValidation returns an error for an image that is not valid.
func (out *printer) showValidation(v *edit.Validation) error {
	out.show(v, func() {
		if v.Valid {
			out.Printf("valid: %d×%d %s, %s, %g%% transparent", v.Width, v.Height, v.Format, humanize.Bytes(uint64(v.Bytes)), v.TransparentPercent)
		} else {
			out.Printf("not valid: %s", v.Reason)
		}
		out.noteReport(v.Report)
	})
	if !v.Valid {
		return exit.Reported(exit.Failure)
	}
	return nil
}

func (out *printer) printFile(file output.File) {
	out.Printf("%s", file.Path)
	about := file.Format + ", " + humanize.Bytes(uint64(file.Bytes))
	if file.Width > 0 {
		about = fmt.Sprintf("%d×%d %s", file.Width, file.Height, about)
	}
	if file.Quality > 0 {
		about += fmt.Sprintf(" at quality %d", file.Quality)
	}
	if file.TransparentPercent != nil {
		about += fmt.Sprintf(", %g%% transparent", *file.TransparentPercent)
	}
	if file.Replaced != "" {
		about += "; the file it replaced is kept at " + file.Replaced
	}
	out.Notef("  %s", about)
}

func (out *printer) noteSources(sources []providers.Source) {
	for _, source := range sources {
		out.Notef("source: %s %s", source.Title, source.URL)
	}
}

func (out *printer) noteReport(report call.Report) {
	out.Warn(report.Warnings)
	bill := report.Bill
	if bill == nil {
		return
	}
	line := bill.Model + " · "
	switch {
	case bill.Reused:
		line += "collected from an earlier call, at no cost"
	case bill.Estimate != nil:
		line += "dry run, up to " + bill.Estimate.String()
	case bill.DryRun || bill.Cost == nil:
		line += "unpriced"
	default:
		line += "about " + bill.Cost.String()
	}
	if bill.Saved > 0 {
		line += " · saved " + bill.Saved.String()
	}
	if budget := bill.Budget; budget != nil {
		if g, listed := usage.Tightest(budget.Limits); listed && !g.IsOverallDaily() {
			line += fmt.Sprintf(" · %s left of %v", g.Free, g.Limit)
		} else {
			line += fmt.Sprintf(" · %s of %s left today", *budget.Left, *budget.Limit)
		}
	}
	out.Notef("%s", line)
	if bill.Refusal != nil {
		out.Notef("the real call would be refused: %s", bill.Refusal.Message)
	}
}
