package cli

import (
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/gemdeck/gemdeck/server/edit"
)

func (out *printer) showConversion(result *edit.Conversion) {
	out.show(result, func() {
		for _, file := range result.Images {
			out.printFile(file)
		}
		for _, format := range slices.Sorted(maps.Keys(result.Srcset)) {
			out.Notef("%s srcset: %s", format, result.Srcset[format])
		}
		out.noteReport(result.Report)
	})
}

func (out *printer) showSheet(result *edit.Sheet) {
	out.show(result, func() {
		out.printFile(result.Images[0])
		if result.AtlasPath != "" {
			out.Printf("%s", result.AtlasPath)
		}
		out.noteReport(result.Report)
	})
}

func (out *printer) showComparison(result *edit.Comparison) {
	out.show(result, func() {
		switch {
		case result.Identical:
			out.Printf("identical")
		case result.ChangedPercent == 0:
			out.Printf("unchanged, apart from noise")
		default:
			out.Printf("%g%% changed, in %s", result.ChangedPercent, english.Plural(len(result.Regions), "region", ""))
		}
		for _, r := range result.Regions {
			out.Printf("  %d×%d at left %d, top %d", r.Width, r.Height, r.Left, r.Top)
		}
		for _, file := range result.Images {
			out.printFile(file)
		}
		out.noteReport(result.Report)
	})
}
