package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// budgetReport is what every budget command prints under --json.
type budgetReport struct {
	// Budget is nil when a change was stored but the ledger cannot be read.
	*call.Budget
	Source   string   `json:"limit_source,omitempty"`
	Warnings []string `json:"warnings"`

	today usage.Totals
}

func newBudgetCommand(out *printer, eng engineFunc, store *config.Store, now func() time.Time) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "budget",
		Short: "Show or change the daily limit, or pause all spending",
		Long:  "Show or change the daily limit, or pause all spending. Every running gemdeck obeys from its next request.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return showBudget(cmd.Context(), out, eng, store, now) },
	}
	out.addJSONFlag(cmd)
	change := func(use, short, key string, value *string, done string) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return changeBudget(cmd.Context(), out, eng, store, now, key, value, done)
		}}
	}
	cmd.AddCommand(
		&cobra.Command{
			Use: "set USD", Short: "Set the daily limit; 0 blocks all spending", Example: "  gemdeck budget set 5",
			Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				limit, err := usage.ParseMoney(args[0])
				if err != nil {
					return exit.Usagef("%v, or remove the limit with `gemdeck budget off`", err)
				}
				return changeBudget(cmd.Context(), out, eng, store, now, config.KeyBudget, new(limit.Decimal()), fmt.Sprintf("Stored a daily limit of %v.", limit))
			},
		},
		change("off", "Remove the daily limit", config.KeyBudget, new(config.Off), "Removed the stored limit."),
		change("pause", "Refuse every paid call until resumed", config.KeyPaused, new("true"), "Paused. Requests already sent will finish."),
		change("resume", "Allow paid calls again", config.KeyPaused, nil, "Resumed."),
	)
	return cmd
}

func showBudget(ctx context.Context, out *printer, eng engineFunc, store *config.Store, now func() time.Time) error {
	report, err := readBudget(ctx, eng, store)
	if err != nil {
		return err
	}
	report.Warnings = append(report.Warnings, lowerLimitWarnings(ctx, eng, report.Limit)...)
	out.show(report, func() { printBudget(out, report, now()) })
	return nil
}

// changeBudget stores a setting, or removes it when value is nil. That needs no ledger, so
// spending can be stopped even when the ledger is unusable.
func changeBudget(ctx context.Context, out *printer, eng engineFunc, store *config.Store, now func() time.Time, key string, value *string, done string) error {
	if err := store.SetAll(map[string]*string{key: value}); err != nil {
		return err
	}
	report, err := readBudget(ctx, eng, store)
	if err != nil {
		report.Warnings = append(report.Warnings, err.Error())
	}
	out.show(report, func() {
		out.Printf("%s", done)
		printBudget(out, report, now())
	})
	return nil
}

func readBudget(ctx context.Context, eng engineFunc, store *config.Store) (report budgetReport, err error) {
	report.Warnings = []string{}
	// An invalid limit is the budget's own Problem.
	if limit, _ := store.Get(config.KeyBudget); limit.Value != "" {
		report.Source = limit.Origin()
		if limit.Source != config.FromFile {
			report.Warnings = append(report.Warnings,
				fmt.Sprintf("%s holds the limit at $%s wherever it is set; a stored limit can only lower that", limit.Origin(), limit.Value))
		}
	}
	report.Budget, report.today, err = todaysSpending(ctx, eng)
	return report, err
}

// lowerLimitWarnings names the connected agents that stop sooner than limit. A server's environment
// comes from its agent's settings, and cannot be seen from this shell.
func lowerLimitWarnings(ctx context.Context, eng engineFunc, limit *usage.Money) (warnings []string) {
	ledger, err := eng().Ledger(ctx)
	if err != nil {
		return []string{err.Error()}
	}
	agents, err := ledger.Agents(ctx)
	if err != nil {
		return []string{err.Error()}
	}
	for _, agent := range agents {
		if agent.Limit != nil && (limit == nil || *agent.Limit < *limit) {
			warnings = append(warnings, fmt.Sprintf("the server of %s last reported a lower limit, %v; "+
				"if that lasts, look for DAILY_BUDGET_USD in the agent's settings or its project's .env", agent.Client, *agent.Limit))
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

func printBudget(out *printer, report budgetReport, now time.Time) {
	defer out.Warn(report.Warnings)
	b := report.Budget
	if b == nil {
		return
	}
	limit := "none; set one with `gemdeck budget set 5`"
	switch {
	case b.Problem != "":
		limit = "invalid, so paid calls are refused: " + b.Problem
	case b.Limit != nil:
		limit = fmt.Sprintf("%v a day (%s)", *b.Limit, report.Source)
	}
	rows := [][]string{{"Limit", limit}, {"Spent", report.today.Amount()}}
	if b.Held > 0 {
		rows = append(rows, []string{"Held", b.Held.String() + " for calls under way"})
	}
	if b.Left != nil && b.Problem == "" {
		rows = append(rows, []string{"Left", b.Left.String()})
	}
	wait := b.ResetsAt.Sub(now).Round(time.Minute)
	rows = append(rows, []string{"Resets", fmt.Sprintf("%s, in %dh %02dm", b.ResetsAt.Format("15:04 MST"), int(wait.Hours()), int(wait.Minutes())%60)})
	if b.Paused {
		rows = append(rows, []string{"Paused", "until `gemdeck budget resume`"})
	}
	out.PrintTable(rows)
}
