package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

// budgetReport is what every budget command prints under --json.
type budgetReport struct {
	// Budget is nil when a change was stored but the ledger cannot be read.
	*engine.Budget
	Source   string   `json:"limit_source,omitempty"`
	Warnings []string `json:"warnings"`

	today usage.Totals
}

func (a *app) budgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "budget",
		Short: "Show or change the daily limit, or pause all spending",
		Long:  "Show or change the daily limit, or pause all spending. Every running gemdeck obeys from its next request.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.showBudget(cmd.Context()) },
	}
	a.addJSONFlag(cmd)
	change := func(use, short, key string, value *string, done string) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return a.changeBudget(cmd.Context(), key, value, done)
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
				return a.changeBudget(cmd.Context(), config.KeyBudget, new(limit.Decimal()), fmt.Sprintf("Stored a daily limit of %v.", limit))
			},
		},
		change("off", "Remove the daily limit", config.KeyBudget, new(config.Off), "Removed the stored limit."),
		change("pause", "Refuse every paid call until resumed", config.KeyPaused, new("true"), "Paused. Requests already sent will finish."),
		change("resume", "Allow paid calls again", config.KeyPaused, nil, "Resumed."),
	)
	return cmd
}

func (a *app) showBudget(ctx context.Context) error {
	report, err := a.budgetReport(ctx)
	if err != nil {
		return err
	}
	report.Warnings = append(report.Warnings, a.agentsWithLess(ctx, report.Limit)...)
	a.show(report, func() { a.printBudget(report) })
	return nil
}

// changeBudget stores a setting, or removes it when value is nil. That needs no ledger, so
// spending can be stopped even when the ledger is unusable.
func (a *app) changeBudget(ctx context.Context, key string, value *string, done string) error {
	if err := a.config.SetAll(map[string]*string{key: value}); err != nil {
		return err
	}
	report, err := a.budgetReport(ctx)
	if err != nil {
		report.Warnings = append(report.Warnings, err.Error())
	}
	a.show(report, func() {
		a.Printf("%s", done)
		a.printBudget(report)
	})
	return nil
}

func (a *app) budgetReport(ctx context.Context) (report budgetReport, err error) {
	report.Warnings = []string{}
	// An invalid limit is the budget's own Problem.
	if limit, _ := a.config.Get(config.KeyBudget); limit.Value != "" {
		report.Source = limit.Origin()
		if limit.Source != config.FromFile {
			report.Warnings = append(report.Warnings,
				fmt.Sprintf("%s holds the limit at $%s wherever it is set; a stored limit can only lower that", limit.Origin(), limit.Value))
		}
	}
	report.Budget, report.today, err = a.today(ctx)
	return report, err
}

// agentsWithLess names the connected agents that stop sooner than limit. A server's environment
// comes from its agent's settings, and cannot be seen from this shell.
func (a *app) agentsWithLess(ctx context.Context, limit *usage.Money) (warnings []string) {
	ledger, err := a.engine.Ledger(ctx)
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

func (a *app) printBudget(report budgetReport) {
	defer a.Warn(report.Warnings)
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
	wait := time.Until(b.ResetsAt).Round(time.Minute)
	rows = append(rows, []string{"Resets", fmt.Sprintf("%s, in %dh %02dm", b.ResetsAt.Format("15:04 MST"), int(wait.Hours()), int(wait.Minutes())%60)})
	if b.Paused {
		rows = append(rows, []string{"Paused", "until `gemdeck budget resume`"})
	}
	a.PrintTable(rows)
}
