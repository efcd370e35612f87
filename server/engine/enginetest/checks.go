package enginetest

import (
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// Check ends the test on an error.
func (r *Rig) Check(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// WantError checks an error's code, and that its message holds each phrase.
func (r *Rig) WantError(err error, code call.Code, phrases ...string) {
	r.T.Helper()
	if err == nil {
		r.T.Fatalf("no error, want %s", code)
	}
	if got := call.AsError(err).Code; got != code {
		r.T.Errorf("got %s (%v), want %s", got, err, code)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			r.T.Errorf("%q lacks %q", err, phrase)
		}
	}
}

// WantWarning checks that some warning holds the phrase.
func (r *Rig) WantWarning(report call.Report, phrase string) {
	r.T.Helper()
	if !strings.Contains(strings.Join(report.Warnings, "\n"), phrase) {
		r.T.Errorf("no warning with %q among %q", phrase, report.Warnings)
	}
}

// WantRequests checks how many billable requests have arrived.
func (r *Rig) WantRequests(n int) {
	r.T.Helper()
	if got := len(r.API.Calls()); got != n {
		r.T.Errorf("%d requests were sent, want %d", got, n)
	}
}

// Rows returns the ledger's calls, oldest first.
func (r *Rig) Rows() []usage.Call {
	r.T.Helper()
	ledger, err := r.Ledger(r.T.Context())
	r.Check(err)
	rows, err := ledger.Recent(r.T.Context(), 1000)
	r.Check(err)
	slices.SortFunc(rows, func(a, b usage.Call) int { return int(a.ID - b.ID) })
	return rows
}

// WantStates checks the whole ledger, oldest call first.
func (r *Rig) WantStates(want ...usage.State) {
	r.T.Helper()
	var got []usage.State
	for _, row := range r.Rows() {
		got = append(got, row.State)
	}
	if !slices.Equal(got, want) {
		r.T.Errorf("the ledger holds %v, want %v", got, want)
	}
}

// Spent returns today's total, once nothing is held.
func (r *Rig) Spent() usage.Money {
	r.T.Helper()
	budget, err := r.Budget(r.T.Context())
	r.Check(err)
	if budget.Held != 0 {
		r.T.Errorf("%s is still held", budget.Held)
	}
	return budget.Spent
}

// WantHoldsCovered checks that the ledger agrees with the simulator, and that no call cost more than was held.
func (r *Rig) WantHoldsCovered() {
	r.T.Helper()
	for _, row := range r.Rows() {
		if row.State == usage.Settled && *row.Cost > *row.Estimate {
			r.T.Errorf("%s cost %s, and %s was held", row.Tool, row.Cost, row.Estimate)
		}
	}
	if spent, billed := r.Spent(), usage.Money(r.API.Bill()); spent != billed {
		r.T.Errorf("the ledger has %d, and the bill is %d", spent, billed)
	}
}

// Await fails the test unless the condition comes to hold. Its deadline is no measure of speed.
func (r *Rig) Await(what string, condition func() bool) {
	r.T.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.T.Fatalf("gave up waiting for %s", what)
		}
	}
}

// AwaitRequest waits for the first billable request.
func (r *Rig) AwaitRequest() {
	r.T.Helper()
	r.Await("the request to arrive", func() bool { return len(r.API.Calls()) > 0 })
}
