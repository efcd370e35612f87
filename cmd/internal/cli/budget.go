package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/usage"
)

// budgetCommands are `gemdeck budget` and its subcommands, with the flags of the one that runs.
type budgetCommands struct {
	out    *printer
	engine engineFunc
	store  *config.Store
	now    func() time.Time

	project, agent string
	month          bool
}

// A budgetChange stores something about a scope, and says what it did.
type budgetChange func(scope usage.Scope, args []string) (done string, err error)

func newBudgetCommand(out *printer, eng engineFunc, store *config.Store, now func() time.Time) *cobra.Command {
	b := &budgetCommands{out: out, engine: eng, store: store, now: now}
	cmd := &cobra.Command{
		Use:   "budget",
		Short: "Show or change the limits, or pause spending",
		Long: "Show or change the daily and monthly limits, or pause spending: for everything, a project or an agent. " +
			"Every running gemdeck obeys from its next request.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return b.show(cmd.Context()) },
	}
	out.addJSONFlag(cmd)
	set := b.subcommand("set USD", "Set a limit; 0 blocks all spending", b.set)
	set.Args = cobra.RangeArgs(1, 2) // as in: set 5 USD
	set.Example = "  gemdeck budget set 5\n  gemdeck budget set 40 --month --project .\n  gemdeck budget set 1 --agent codex"
	off := b.subcommand("off", "Remove a limit", b.off)
	pause := b.subcommand("pause", "Refuse paid calls until resumed", b.pause)
	resume := b.subcommand("resume", "Allow paid calls again", b.resume)
	for _, noPeriod := range []*cobra.Command{pause, resume} {
		noPeriod.Flags().Lookup("month").Hidden = true
	}
	cmd.AddCommand(set, off, pause, resume)
	return cmd
}

func (b *budgetCommands) subcommand(use, short string, change budgetChange) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, args []string) error {
		scope, err := b.scope(cmd)
		if err != nil {
			return err
		}
		done, err := change(scope, args)
		if err != nil {
			return err
		}
		b.showChange(cmd.Context(), scope, done)
		return nil
	}}
	flags := cmd.Flags()
	flags.BoolVar(&b.month, "month", false, "the calendar month's limit, not the day's")
	flags.StringVar(&b.project, "project", "", "only the project that `DIR` is in")
	flags.StringVar(&b.agent, "agent", "", "only the agent with this `NAME`, as `gemdeck stats` shows it")
	_ = cmd.MarkFlagDirname("project") // the flag exists
	return cmd
}

func (b *budgetCommands) scope(cmd *cobra.Command) (scope usage.Scope, err error) {
	project, agent := cmd.Flags().Changed("project"), cmd.Flags().Changed("agent")
	switch {
	case project && agent:
		return scope, exit.Usagef("choose one of --project and --agent")
	case (project || agent) && strings.TrimSpace(b.project+b.agent) == "":
		// An unset shell variable must not change the limit on everything.
		return scope, exit.Usagef("--project needs a folder, and --agent a name")
	case project:
		scope.Project, err = b.engine().ProjectAt(b.project)
		return scope, err
	}
	return usage.AgentScope(b.agent), nil
}

func (b *budgetCommands) period() usage.Period {
	if b.month {
		return usage.Month
	}
	return usage.Day
}

func (b *budgetCommands) set(scope usage.Scope, args []string) (string, error) {
	amount, err := usage.ParseMoney(strings.Join(args, " "))
	if err != nil {
		return "", exit.Usagef("%v, or remove the limit with `gemdeck budget off`", err)
	}
	if err := checkProjectExists(scope); err != nil {
		return "", err
	}
	done := fmt.Sprintf("Stored a %s limit of %v%s.", b.period().Adjective(), amount, forScope(scope))
	if amount == 0 {
		done += " That blocks all spending" + forScope(scope) + ". If you typed $10 or the like, the shell took $1 for a variable: leave out the $."
	}
	return done, b.store.SetLimit(scope, b.period(), &amount)
}

func (b *budgetCommands) off(scope usage.Scope, _ []string) (string, error) {
	done := fmt.Sprintf("Removed the stored %s limit%s.", b.period().Adjective(), forScope(scope))
	if stored, _ := b.store.Stored().Load(); stored.LimitErr == nil && stored.Limits.Find(scope, b.period()) == nil {
		done = fmt.Sprintf("There is no stored %s limit%s.", b.period().Adjective(), forScope(scope))
	}
	return done, b.store.SetLimit(scope, b.period(), nil)
}

func (b *budgetCommands) pause(scope usage.Scope, _ []string) (string, error) {
	if err := checkProjectExists(scope); err != nil {
		return "", err
	}
	return "Paused" + forScope(scope) + ". Requests already sent will finish.", b.store.SetPaused(scope, true)
}

func (b *budgetCommands) resume(scope usage.Scope, _ []string) (string, error) {
	return "Resumed" + forScope(scope) + ".", b.store.SetPaused(scope, false)
}

func forScope(scope usage.Scope) string {
	if scope == (usage.Scope{}) {
		return ""
	}
	return " for " + scope.String()
}

// checkProjectExists refuses a mistyped folder, whose limit would hold nothing.
func checkProjectExists(scope usage.Scope) error {
	if info, err := os.Stat(scope.Project); scope.Project != "" && (err != nil || !info.IsDir()) {
		return exit.Usagef("%s is not a folder", scope.Project)
	}
	return nil
}

func (b *budgetCommands) show(ctx context.Context) error {
	report, err := b.read(ctx)
	if err != nil {
		return err
	}
	report.Warnings = append(report.Warnings, b.lowerLimitWarnings(ctx, report.Limit)...)
	b.out.show(report, func() { printBudget(b.out, report, b.now()) })
	return nil
}

// showChange cannot fail: a change needs no ledger, so spending can be stopped even when that is unusable.
func (b *budgetCommands) showChange(ctx context.Context, scope usage.Scope, done string) {
	report, err := b.read(ctx)
	if err != nil {
		report.Warnings = append(report.Warnings, err.Error())
	} else if scope.Agent != "" {
		report.Warnings = append(report.Warnings, b.unknownAgentWarnings(ctx, scope.Agent)...)
	}
	b.out.show(report, func() {
		b.out.Printf("%s", done)
		printBudget(b.out, report, b.now())
	})
}

func (b *budgetCommands) read(ctx context.Context) (report budgetReport, err error) {
	report.Warnings = []string{}
	// An invalid limit is the budget's own Problem.
	if limit, _ := b.store.Get(config.KeyBudget); limit.Value != "" {
		report.Source = limit.Origin()
		if limit.Source != config.FromFile {
			report.Warnings = append(report.Warnings, fmt.Sprintf(
				"%s holds the limit at $%s wherever it is set, and all spending counts towards it; a stored limit can only lower that", limit.Origin(), limit.Value))
		}
	}
	report.Budget, report.today, err = todaysSpending(ctx, b.engine)
	return report, err
}

// lowerLimitWarnings names the connected agents that stop sooner than limit. A server's environment
// comes from its agent's settings, and cannot be seen from this shell.
func (b *budgetCommands) lowerLimitWarnings(ctx context.Context, limit *usage.Money) (warnings []string) {
	ledger, err := b.engine().Ledger(ctx)
	if err != nil {
		return []string{err.Error()}
	}
	agents, err := ledger.Agents(ctx)
	if err != nil {
		return []string{err.Error()}
	}
	for _, agent := range agents {
		seen := usage.Limit{Source: agent.LimitSource}
		if agent.Limit != nil && seen.Variable() != "" && (limit == nil || *agent.Limit < *limit) {
			who := agent.Client
			if agent.Project != "" {
				who += " in " + agent.Project
			}
			warnings = append(warnings, fmt.Sprintf("the server of %s last reported a lower limit, %v, set by %s; all spending counts towards it",
				who, *agent.Limit, agent.LimitSource))
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// unknownAgentWarnings catches a name that no client goes by, whose limit would hold nothing.
func (b *budgetCommands) unknownAgentWarnings(ctx context.Context, agent string) []string {
	ledger, err := b.engine().Ledger(ctx)
	if err != nil {
		return []string{err.Error()}
	}
	known, err := ledger.AgentNames(ctx)
	if err != nil {
		return []string{err.Error()}
	}
	if len(known) == 0 || slices.Contains(known, agent) {
		return nil
	}
	return []string{fmt.Sprintf("no agent named %s has been seen; those seen are %s", agent, strings.Join(known, ", "))}
}
