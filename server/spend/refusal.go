package spend

import (
	"context"
	"fmt"
	"strings"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

const resetLayout = "2006-01-02 15:04 MST"

func refuse(reason usage.Reason, format string, args ...any) error {
	return &call.Error{Code: call.BudgetExceeded, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func refusePaused(scope usage.Scope) error {
	whose := "all spending"
	if scope != (usage.Scope{}) {
		whose = "the spending of " + scope.String()
	}
	return refuse(usage.ReasonPaused.From(scope.Kind()), "%s is paused; the owner can run `gemdeck budget resume%s`", whose, scope.Flag())
}

func refuseAtZero(limit usage.Limit) error {
	return refuse(limit.Reason(), "%v%s blocks all spending; the owner can %s", limit, sourceOf(limit), limit.HowToRaise())
}

// refuseOver words a call that does not fit. bound says how its need is known: "up to" or "at least".
func (t *Tab) refuseOver(ctx context.Context, over *usage.OverBudgetError, bound string) error {
	g := over.Gauge
	if g.NearlySpent() || over.Need <= g.Amount {
		t.notify(ctx, LimitNotice{g, true})
	}
	var message strings.Builder
	fmt.Fprintf(&message, "this call needs %s %v, but %v of %v%s is spent", bound, over.Need, g.Spent, g.Limit, sourceOf(g.Limit))
	if g.Scope == (usage.Scope{}) {
		message.WriteString(" by all projects and agents together")
	}
	if g.Queued > 0 {
		fmt.Fprintf(&message, ", and %v is held for economy batches", g.Queued)
	}
	message.WriteString("; nothing was sent. Ask for less, ")
	if over.Need <= g.Amount {
		fmt.Fprintf(&message, "wait until %s, ", g.ResetsAt.Format(resetLayout))
	}
	return refuse(g.Reason(), "%sor have the owner %s", &message, g.HowToRaise())
}

func sourceOf(limit usage.Limit) string {
	if limit.Source == "" {
		return ""
	}
	return " (set by " + limit.Source + ")"
}

// refuseUnenforceable refuses a call under a limit, because the ledger failed.
func refuseUnenforceable(cause error) error {
	return refuse(usage.ReasonLedger, "the budget cannot be enforced, so nothing was sent: %v", cause)
}

// failureOf returns what the ledger keeps of an error.
func (t *Tab) failureOf(err error) usage.Failure {
	failure := t.model.Credential.Blame(err)
	return usage.Failure{ErrorCode: string(failure.Code), Reason: failure.Reason}
}
