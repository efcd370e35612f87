package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

type statsOptions struct {
	engine.UsageStatsRequest
	csv, line bool
}

func (a *app) statsCommand() *cobra.Command {
	var opts statsOptions
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Total the spending by model, tool, backend, agent and day",
		Example: "  gemdeck stats --since yesterday\n" +
			"  gemdeck stats --since 2027-01-01 --until 2027-01-31 --by-day --csv\n" +
			"  gemdeck stats --line",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.stats(cmd.Context(), opts) },
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Since, "since", "", "first `day` to count: 2027-01-02, today, yesterday or an RFC 3339 time")
	flags.StringVar(&opts.Until, "until", "", "last `day` to count")
	flags.BoolVar(&opts.ByDay, "by-day", false, "also total each day")
	flags.BoolVar(&opts.csv, "csv", false, "print the totals as one CSV table")
	flags.BoolVar(&opts.line, "line", false, "print today's spending on one short line, for a status bar")
	completeFlag(cmd, "since", "today", "yesterday")
	completeFlag(cmd, "until", "today", "yesterday")
	a.addJSONFlag(cmd)
	cmd.AddCommand(a.statsResetCommand())
	return cmd
}

func (a *app) stats(ctx context.Context, opts statsOptions) error {
	switch {
	case opts.line && (a.json || opts != statsOptions{line: true}):
		return exit.Usagef("--line is always about today, and takes no other flag")
	case opts.line:
		return a.statsLine(ctx)
	case opts.csv && a.json:
		return exit.Usagef("choose one of --csv and --json")
	}
	stats, err := a.engine.UsageStats(ctx, opts.UsageStatsRequest)
	if err != nil {
		return err
	}
	if opts.csv {
		return stats.WriteCSV(a.Out)
	}
	a.show(stats, func() { a.printStats(stats) })
	return nil
}

func (a *app) statsLine(ctx context.Context) error {
	budget, today, err := a.today(ctx)
	if err != nil {
		return err
	}
	line := today.Amount()
	if budget.Limit != nil {
		line += "/" + budget.Limit.String()
	}
	switch {
	case budget.Problem != "":
		line += " (invalid limit)"
	case budget.Paused:
		line += " (paused)"
	}
	a.Printf("%s", line)
	return nil
}

// today returns the budget with today's totals, which know of the unpriced calls that it leaves out.
func (a *app) today(ctx context.Context) (*engine.Budget, usage.Totals, error) {
	stats, err := a.engine.UsageStats(ctx, engine.UsageStatsRequest{Since: "today", Until: "today"})
	if err != nil {
		return nil, usage.Totals{}, err
	}
	budget, err := a.engine.Budget(ctx)
	return budget, stats.Total, err
}

func (a *app) printStats(stats *usage.Stats) {
	total := stats.Total
	if total.Calls == 0 {
		a.Printf("%s: no calls.", periodName(stats))
		return
	}
	a.Printf("%s: %s for %s", periodName(stats), total.Amount(), callCount(total.Calls))
	a.printTotals(stats)
	a.Notef("\nCosts are estimates at paid-tier rates.")
	if total.Unknown > 0 {
		a.Notef("They include %v for %s sent and never answered, which the dashboard's Calls tab can correct.",
			total.UnknownCost, callCount(total.Unknown))
	}
	if total.Unpriced > 0 {
		a.Notef("They leave out %s to models with no known price.", callCount(total.Unpriced))
	}
}

func periodName(stats *usage.Stats) string {
	name := stats.Since + " to " + stats.Until
	switch {
	case stats.Since == stats.Until:
		name = cmp.Or(stats.Since, "All time")
	case stats.Until == "":
		name = "Since " + stats.Since
	case stats.Since == "":
		name = "Until " + stats.Until
	}
	return fmt.Sprintf("%s (%s)", name, stats.Timezone)
}

// printTotals prints a table for each grouping, with the figures of all in line.
func (a *app) printTotals(stats *usage.Stats) {
	var rows [][]string
	add := func(title string, list []usage.Totals) {
		if len(list) > 0 {
			rows = append(rows, []string{}, []string{title, "CALLS", "FAILED", "TOKENS IN", "TOKENS OUT", "COST"})
		}
		for _, t := range list {
			rows = append(rows, []string{
				t.Name, humanize.Comma(t.Calls), humanize.Comma(t.Failed), humanize.Comma(t.InputTokens), humanize.Comma(t.OutputTokens), t.Amount(),
			})
		}
	}
	add("MODEL", stats.ByModel)
	add("TOOL", stats.ByTool)
	add("BACKEND", stats.ByBackend)
	add("AGENT", stats.ByClient)
	add("DAY", stats.ByDay)
	a.PrintFigures(rows)
}

func callCount(n int64) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), "call", "")
}

func (a *app) statsResetCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "reset",
		Short: "Forget the calls made before today",
		Long:  "Forget the calls made before today. Today's stay, since they count against the budget, and no file is deleted.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.resetStats(cmd.Context(), yes) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) resetStats(ctx context.Context, yes bool) error {
	past, err := a.engine.UsageStats(ctx, engine.UsageStatsRequest{Until: "yesterday"})
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Forget the history before today (%s, %s) for good?", callCount(past.Total.Calls), past.Total.Amount())
	if yes, err = a.Confirm(ctx, question, yes); err != nil {
		return err
	}
	var forgotten int64
	if yes {
		if err := a.engine.ResetUsage(ctx); err != nil {
			return err
		}
		forgotten = past.Total.Calls // as in the question: refusals go too, and are in no total
	}
	a.show(map[string]any{"forgotten": forgotten}, func() {
		a.Printf("Forgot %s. Today's spending is kept.", callCount(forgotten))
	})
	return nil
}
