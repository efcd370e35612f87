package main

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/engine"
)

func (a *app) showText(result *engine.TextResult) {
	a.show(result, func() {
		if result.Whole != "" {
			a.printf("%s", result.Whole)
		}
		a.noteSources(result.Sources)
		a.noteReport(result.Report)
	})
}

// showImages prints each saved path, and returns an error if part of the batch failed.
func (a *app) showImages(result *engine.ImageResult) error {
	a.show(result, func() {
		for _, file := range result.Images {
			a.printFile(file)
		}
		for _, failure := range result.Failed {
			a.notef("number %d failed: %s", failure.Index, failure.Error.Message)
		}
		if result.Text != "" {
			a.notef("%s", result.Text)
		}
		a.noteSources(result.Sources)
		a.noteReport(result.Report)
	})
	if len(result.Failed) > 0 {
		return reported(exitPartial)
	}
	return nil
}

func (a *app) showRecording(result *engine.RecordingResult) {
	a.show(result, func() {
		if result.File != nil {
			a.printFile(*result.File)
		}
		a.noteReport(result.Report)
	})
}

func (a *app) printFile(file engine.File) {
	a.printf("%s", file.Path)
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
	a.notef("  %s", about)
}

func (a *app) noteSources(sources []providers.Source) {
	for _, source := range sources {
		a.notef("source: %s %s", source.Title, source.URL)
	}
}

func (a *app) noteWarnings(warnings []string) {
	for _, warning := range warnings {
		a.notef("warning: %s", warning)
	}
}

func (a *app) noteReport(report engine.Report) {
	a.noteWarnings(report.Warnings)
	bill := report.Bill
	if bill == nil {
		return
	}
	line := bill.Model + " · "
	switch {
	case bill.Estimate != nil:
		line += "dry run, up to " + bill.Estimate.String()
	case bill.DryRun || bill.Cost == nil:
		line += "unpriced"
	default:
		line += "about " + bill.Cost.String()
	}
	if budget := bill.Budget; budget != nil {
		line += fmt.Sprintf(" · %s of %s left today", *budget.Left, *budget.Limit)
	}
	a.notef("%s", line)
}
