package cli

import (
	"fmt"
	"time"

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
	case len(b.Limits) > 0:
		limit = "none for the day as a whole"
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
	for _, scope := range b.PausedScopes {
		rows = append(rows, []string{"Paused", fmt.Sprintf("%v, until `gemdeck budget resume%s`", scope, scope.Flag())})
	}
	out.PrintTable(rows)
	printOtherLimits(out, b.Limits)
}

func printOtherLimits(out *printer, gauges []usage.Gauge) {
	var rows [][]string
	for _, g := range gauges {
		if !g.IsOverallDaily() {
			rows = append(rows, []string{g.Scope.String(), fmt.Sprintf("%v a %s", g.Amount, g.Period), g.Spent.String(), g.Held.String(), g.Free.String()})
		}
	}
	if len(rows) > 0 {
		out.PrintFigures(append([][]string{{}, {"FOR", "LIMIT", "SPENT", "HELD", "LEFT"}}, rows...))
	}
}
