package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/models"
)

type updateOptions struct{ yes, lower, dryRun bool }

func newModelsUpdateCommand(out *printer, eng engineFunc) *cobra.Command {
	var opts updateOptions
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Compare the prices with OpenRouter's public list, and store what differs",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return updatePrices(cmd.Context(), out, eng(), opts) },
	}
	cmd.Flags().BoolVarP(&opts.yes, "yes", "y", false, "store new and higher rates without asking")
	cmd.Flags().BoolVar(&opts.lower, "allow-lower", false, "store lower rates too, without asking")
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "only show what differs")
	return cmd
}

type priceUpdate struct {
	*models.PriceReport
	Stored int `json:"stored"`
}

func updatePrices(ctx context.Context, out *printer, e *engine.Engine, opts updateOptions) error {
	report, err := e.ComparePrices(ctx)
	if err != nil {
		return err
	}
	if !out.json {
		printPriceReport(out, report)
	}
	result := priceUpdate{PriceReport: report}
	if !opts.dryRun && len(report.Changes) > 0 {
		if result.Stored, err = confirmPrices(ctx, out, e, report, opts); err != nil {
			return err
		}
	}
	out.show(result, func() {
		switch left := len(report.Changes) - result.Stored; {
		case len(report.Changes) == 0:
			out.Printf("The prices are up to date.")
		case result.Stored == 0 && !opts.yes:
			out.Printf("Nothing was stored.")
		case left > 0:
			out.Printf("Stored %d of %d rates. The lower ones need --allow-lower.", result.Stored, len(report.Changes))
		default:
			out.Printf("Stored every rate.")
		}
	})
	return nil
}

// confirmPrices stores what the owner agrees to, and counts those rates.
func confirmPrices(ctx context.Context, out *printer, e *engine.Engine, report *models.PriceReport, opts updateOptions) (stored int, err error) {
	if stored = len(report.Changes) - report.Lowered(); stored > 0 {
		if agreed, err := out.Confirm(ctx, "Store the new and higher rates?", opts.yes); !agreed {
			return 0, err
		}
	}
	if report.Lowered() > 0 && !opts.lower && !opts.yes {
		if opts.lower, err = out.Confirm(ctx, "Store the lower rates? If Google has not lowered them, your limits will let more through.", false); err != nil {
			return 0, err
		}
	}
	if opts.lower {
		stored = len(report.Changes)
	}
	if stored == 0 {
		return 0, nil
	}
	return stored, e.StorePrices(report, opts.lower)
}

func printPriceReport(out *printer, report *models.PriceReport) {
	rows := [][]string{{"MODEL", "RATE", "NOW", "LISTED", "CHANGE"}}
	for _, change := range report.Changes {
		now := "-"
		if change.Old != nil {
			now = formatPrice(*change.Old, "/1M")
		}
		rows = append(rows, []string{change.Model, strings.ReplaceAll(change.Rate, "_", " "), now, formatPrice(change.New, "/1M"), change.Direction()})
	}
	if len(report.Changes) > 0 {
		out.PrintTable(rows)
	}
	for _, ignored := range report.Ignored {
		out.Warn([]string{fmt.Sprintf("%s is ignored: %s", ignored.Model, ignored.Reason)})
	}
}
