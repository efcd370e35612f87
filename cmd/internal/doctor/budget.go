package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/cmd/internal/setup"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/usage"
)

func (d *Doctor) checkBudget(ctx context.Context, budget *call.Budget) {
	if budget == nil { // checkLedger says why
		return
	}
	summary := SummarizeBudget(budget)
	tightest, limited := usage.Tightest(budget.Limits)
	switch {
	case budget.Problem != "":
		d.report("budget", Failed, budget.Problem, "correct it, or run `gemdeck budget set USD`")
	case budget.Paused:
		d.report("budget", Warned, summary, "run `gemdeck budget resume`")
	case len(budget.PausedScopes) > 0:
		d.report("budget", Warned, summary, "run `gemdeck budget resume"+budget.PausedScopes[0].Flag()+"`")
	case limited && tightest.Free < d.pictureEstimate(ctx):
		d.report("budget", Warned, fmt.Sprintf("%s; no picture fits under %v", summary, tightest.Limit),
			fmt.Sprintf("wait for the next %s, or %s", tightest.Period, tightest.HowToRaise()))
	case !slices.ContainsFunc(budget.Limits, func(g usage.Gauge) bool { return g.Scope == usage.Scope{} }):
		d.report("budget", Warned, summary, "cap what agents can spend with `gemdeck budget set "+setup.DefaultBudget+"`")
	default:
		d.report("budget", Passed, summary, "")
	}
}

// checkAlertCommand finds now what would otherwise show only as an alert that never came.
func (d *Doctor) checkAlertCommand() {
	settings, _ := d.Settings.Load() // they have loaded
	if len(settings.OnAlert) == 0 {
		return
	}
	program := settings.OnAlert[0]
	if !filepath.IsAbs(program) && filepath.Base(program) != program {
		program = filepath.Join(d.Home, program)
	}
	if path, err := exec.LookPath(program); err != nil {
		d.report("on_alert", Warned, err.Error(), "give on_alert the path of a program in "+d.Settings.Path())
	} else {
		d.report("on_alert", Passed, path, "")
	}
}

// pictureEstimate is what a plain picture would hold or, when that is unknown, the least that any call can.
func (d *Doctor) pictureEstimate(ctx context.Context) usage.Money {
	var req imagegen.Request
	req.Prompt, req.DryRun = "a picture", true
	if result, err := d.Engine.GenerateImage(ctx, call.Caller{}, req); err == nil && result.Estimate != nil {
		return *result.Estimate
	}
	return 1
}

// SummarizeBudget puts today's budget on one line.
func SummarizeBudget(b *call.Budget) string {
	if b == nil {
		return "unknown"
	}
	parts := []string{fmt.Sprintf("%s spent, no limit", b.Spent)}
	if b.Limit != nil {
		parts[0] = fmt.Sprintf("%s spent of %s", b.Spent, *b.Limit)
	} else if len(b.Limits) > 0 {
		parts[0] = fmt.Sprintf("%s spent today", b.Spent)
	}
	for _, g := range b.Limits {
		if !g.IsOverallDaily() {
			parts = append(parts, fmt.Sprintf("%s left of %v", g.Free, g.Limit))
		}
	}
	if b.Held > 0 {
		parts = append(parts, fmt.Sprintf("%s held", b.Held))
	}
	if b.Paused {
		parts = append(parts, "paused")
	}
	for _, scope := range b.PausedScopes {
		parts = append(parts, scope.String()+" paused")
	}
	if b.Problem != "" {
		parts = append(parts, b.Problem)
	}
	return strings.Join(parts, ", ")
}
