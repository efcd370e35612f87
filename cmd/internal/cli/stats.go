package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/tools"
	"github.com/gemdeck/gemdeck/usage"
)

type statsOptions struct {
	engine.UsageStatsRequest
	csv, line bool
}

func newStatsCommand(out *printer, eng engineFunc) *cobra.Command {
	var opts statsOptions
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Total the spending by model, tool, backend, agent, project and day",
		Example: "  gemdeck stats --since yesterday\n" +
			"  gemdeck stats --month 2027-01 --project . --csv\n" +
			"  gemdeck stats --line",
		Args: cobra.NoArgs,
	}
	tool := tools.GetUsageStats()
	given := addToolFlags(cmd, tool)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		call, err := tool.ParseLine(tools.Line{Flags: given})
		if err != nil {
			return err
		}
		opts.UsageStatsRequest = call.Request.(engine.UsageStatsRequest)
		return showStats(cmd.Context(), out, eng, opts)
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.csv, "csv", false, "print the totals as one CSV table")
	flags.BoolVar(&opts.line, "line", false, "print today's spending on one short line, for a status bar")
	out.addJSONFlag(cmd)
	cmd.AddCommand(newStatsResetCommand(out, eng))
	return cmd
}

func showStats(ctx context.Context, out *printer, eng engineFunc, opts statsOptions) error {
	switch {
	case opts.line && (out.json || opts != statsOptions{line: true}):
		return exit.Usagef("--line is always about today, and takes no other flag")
	case opts.line:
		return printStatsLine(ctx, out, eng)
	case opts.csv && out.json:
		return exit.Usagef("choose one of --csv and --json")
	}
	opts.ByDayAndModel = opts.csv
	stats, err := eng().UsageStats(ctx, opts.UsageStatsRequest)
	if err != nil {
		return err
	}
	if opts.csv {
		return stats.WriteCSV(out.Out)
	}
	out.show(stats, func() { printStats(out, stats) })
	return nil
}

func printStatsLine(ctx context.Context, out *printer, eng engineFunc) error {
	budget, today, err := todaysSpending(ctx, eng)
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
	out.Printf("%s", line)
	return nil
}

// todaysSpending returns the budget with today's totals, which know of the unpriced calls that it leaves out.
func todaysSpending(ctx context.Context, eng engineFunc) (*call.Budget, usage.Totals, error) {
	stats, err := eng().UsageStats(ctx, engine.UsageStatsRequest{Since: "today", Until: "today"})
	if err != nil {
		return nil, usage.Totals{}, err
	}
	budget, err := eng().Budget(ctx)
	return budget, stats.Total, err
}

func printStats(out *printer, stats *usage.Stats) {
	total := stats.Total
	if total.Calls == 0 {
		out.Printf("%s: no calls.", periodName(stats))
		return
	}
	out.Printf("%s: %s for %s", periodName(stats), total.Amount(), callCount(total.Calls))
	if stats.Saved > 0 {
		out.Printf("Economy saved %v.", stats.Saved)
	}
	printTotals(out, stats)
	out.Notef("\nCosts are estimates at paid-tier rates.")
	if total.Unknown > 0 {
		out.Notef("They include %v for %s sent and never answered, which the dashboard's Calls tab can correct.",
			total.UnknownCost, callCount(total.Unknown))
	}
	if total.Unpriced > 0 {
		out.Notef("They leave out %s to models with no known price.", callCount(total.Unpriced))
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
	name = fmt.Sprintf("%s (%s)", name, stats.Timezone)
	if stats.Project != "" {
		name += ", project " + stats.Project
	}
	if stats.Agent != "" {
		name += ", agent " + stats.Agent
	}
	return name
}

// printTotals prints a table for each grouping, with the figures of all in line.
func printTotals(out *printer, stats *usage.Stats) {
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
	if len(stats.ByProject) > 1 || stats.ByProject[0].Name != usage.NoProject {
		add("PROJECT", stats.ByProject)
	}
	add("DAY", stats.ByDay)
	out.PrintFigures(rows)
}

func callCount(n int64) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), "call", "")
}

func newStatsResetCommand(out *printer, eng engineFunc) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "reset",
		Short: "Forget the calls made before today",
		Long:  "Forget the calls made before today or, under a monthly limit, before this month. The rest count against the limits. No file is deleted.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return resetStats(cmd.Context(), out, eng, yes) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func resetStats(ctx context.Context, out *printer, eng engineFunc, yes bool) error {
	until, kept, keptName := "yesterday", "today", "Today's"
	if eng().KeptByReset() == usage.Month {
		until, kept, keptName = "last month", "this month", "This month's"
	}
	past, err := eng().UsageStats(ctx, engine.UsageStatsRequest{Until: until})
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Forget the history before %s (%s, %s) for good?", kept, callCount(past.Total.Calls), past.Total.Amount())
	if yes, err = out.Confirm(ctx, question, yes); err != nil {
		return err
	}
	var forgotten int64
	if yes {
		if err := eng().ResetUsage(ctx); err != nil {
			return err
		}
		forgotten = past.Total.Calls // as in the question: refusals go too, and are in no total
	}
	out.show(map[string]any{"forgotten": forgotten}, func() {
		out.Printf("Forgot %s. %s spending is kept.", callCount(forgotten), keptName)
	})
	return nil
}
