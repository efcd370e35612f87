package web

import (
	"errors"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/usage"
)

const token = "secret"

func newLedger(t *testing.T) *usage.Ledger {
	return openLedger(t, filepath.Join(t.TempDir(), "gemdeck.db"))
}

func openLedger(t *testing.T, path string) *usage.Ledger {
	ledger, err := usage.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ledger.Close() })
	return ledger
}

func spend(t *testing.T, ledger *usage.Ledger, charge usage.Charge) {
	ids, err := ledger.Hold(t.Context(), nil, nil, []usage.Charge{charge})
	if err == nil {
		err = ledger.Settle(t.Context(), ids[0], usage.Settlement{})
	}
	if err != nil {
		t.Error(err)
	}
}

// handler serves the page in a zone where it is now noon, so that no test meets midnight.
func handler(ledger *usage.Ledger, b Budget) http.Handler {
	b.Zone = time.FixedZone("Noon", (12-time.Now().UTC().Hour())*3600)
	return Handler(ledger, func() Budget { return b }, guard.Guard{Token: token})
}

func get(h http.Handler, path string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, "http://127.0.0.1:3334"+path, nil), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+token)
	h.ServeHTTP(w, r)
	return w
}

func daily(amount usage.Money) Budget {
	return Budget{Limits: usage.Limits{{Period: usage.Day, Amount: amount, Source: "config.toml"}}}
}

// textOf returns the page's words as a reader sees them, on one line.
func textOf(ledger *usage.Ledger, b Budget) string {
	_, page, _ := strings.Cut(get(handler(ledger, b), "/").Body.String(), "<main>")
	page = regexp.MustCompile(`</?(b|bdi|code|span|wbr)\b[^>]*>`).ReplaceAllString(page, "")
	page = regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " ")
	return html.UnescapeString(strings.Join(strings.Fields(page), " "))
}

func wantText(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

func TestPageShowsTheLedger(t *testing.T) {
	ledger := newLedger(t)
	wantText(t, get(handler(ledger, Budget{}), "/").Body.String(), "No calls yet", "gemdeck budget set")

	spend(t, ledger, usage.Charge{Model: "future"})
	wantText(t, get(handler(ledger, Budget{}), "/").Body.String(), `id="today">unpriced<`, `id="total">unpriced<`)

	spend(t, ledger, usage.Charge{Estimate: new(184 * usage.Cent)})
	wantText(t, get(handler(ledger, daily(5*usage.Dollar)), "/?days=7").Body.String(),
		`id="total">$1.84<`, "of $5.00", "$3.16 left", `width="36.80%"`, "1 unpriced", "Runs out at", usage.NotRecorded, "Last 7 days")
}

func TestPageShowsProjectsAndEveryLimit(t *testing.T) {
	ledger := newLedger(t)
	site := usage.Scope{Project: "/work/<b>site"}
	spend(t, ledger, usage.Charge{Client: "cursor", Project: site.Project, Estimate: new(17 * usage.Cent)})
	spend(t, ledger, usage.Charge{Client: "Codex", Project: "/old/<b>site", Estimate: new(2 * usage.Dollar)})
	for id, source := range map[string]string{"codex": "DAILY_BUDGET_USD in .env", "cursor": "config.toml"} {
		if err := ledger.Heartbeat(t.Context(), usage.Agent{ID: id, Client: id, Limit: new(usage.Dollar), LimitSource: source}); err != nil {
			t.Fatal(err)
		}
	}
	budget := daily(5 * usage.Dollar)
	budget.Pauses = []usage.Scope{site}
	budget.Limits = append(budget.Limits,
		usage.Limit{Period: usage.Month, Amount: 4 * usage.Dollar, Source: "config.toml"},
		usage.Limit{Period: usage.Month, Scope: site, Amount: 20 * usage.Dollar, Source: "config.toml"},
		usage.Limit{Period: usage.Day, Scope: usage.AgentScope("codex"), Amount: 3 * usage.Dollar, Source: "config.toml"})
	text := textOf(ledger, budget)
	wantText(t, text,
		"Project Calls Cost /old/<b>site 1 $2.00 /work/<b>site 1 $0.17",
		"cursor in /work/<b>site",
		"All spending $2.17 of $5.00 a day $2.83 left", "All spending $2.17 of $4.00 a month $1.83 left",
		"project /work/<b>site paused $0.17 of $20.00 a month", "agent codex $2.00 of $3.00 a day", "Set by config.toml.",
		"Set by DAILY_BUDGET_USD in .env for codex. All spending counts towards it",
		"$0.00 left of the $1.00 daily limit set by DAILY_BUDGET_USD in .env for codex", "$1.83 left of the $4.00 monthly limit",
		"Spending is paused for project /work/<b>site", "gemdeck budget resume --project '/work/<b>site'")
	if n := strings.Count(text, "Set by"); n != 5 {
		t.Errorf("%d limits are shown", n)
	}
}

func TestPageSaysWhenCallsAreRefused(t *testing.T) {
	ledger := newLedger(t)
	for want, budget := range map[string]Budget{
		"refused by the $0.00 daily limit":     daily(0),
		"paused for all projects and agents":   {Pauses: []usage.Scope{{}}},
		"until this is corrected: bad <limit>": {Problem: errors.New("bad <limit>")},
	} {
		text := textOf(ledger, budget)
		wantText(t, text, want, "Noon paid calls are refused")
		if budget.Problem != nil && (strings.Contains(text, "no daily limit") || strings.Contains(text, "None.")) {
			t.Errorf("unreadable limits pass for none: %s", text)
		}
	}
}

func TestPageSaysWhyACallFailed(t *testing.T) {
	ledger := newLedger(t)
	err := ledger.Backfill(t.Context(), []usage.Call{
		{State: usage.Settled, Cost: new(usage.Cent), Failure: usage.Failure{ErrorCode: "CONTENT_BLOCKED"}},
		{State: usage.Corrected, Cost: new(usage.Cent), Failure: usage.Failure{ErrorCode: "API_ERROR", Reason: usage.ReasonTimedOut}},
		{State: usage.Released, Cost: new(usage.Money), Failure: usage.Failure{ErrorCode: "API_ERROR", Reason: usage.ReasonBillingOff}},
	})
	if err != nil {
		t.Fatal(err)
	}
	page := get(handler(ledger, Budget{}), "/").Body.String()
	wantText(t, page, `"state bad">blocked<`, `"state bad">timed out<`, "Billing is off for the key&#39;s project. Enable billing for it.")
	for _, jargon := range []string{"state good", "settled", "released", "API_ERROR"} {
		if strings.Contains(page, jargon) {
			t.Errorf("the page says %q", jargon)
		}
	}
}

func TestAMovedLedgerIsNotShownAsLive(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gemdeck.db")
	ledger := openLedger(t, path)
	if err := os.Rename(path, path+".old"); err != nil {
		t.Skip("this system does not move an open file")
	}
	if w := get(handler(ledger, Budget{}), "/"); w.Code == http.StatusOK || !strings.Contains(w.Body.String(), "was moved") {
		t.Errorf("status %d: %.200s", w.Code, w.Body)
	}
}

func TestRefusals(t *testing.T) {
	ledger := newLedger(t)
	h := handler(ledger, Budget{})
	anonymous := httptest.NewRecorder()
	h.ServeHTTP(anonymous, httptest.NewRequest(http.MethodGet, "http://127.0.0.1:3334/", nil))
	closed := newLedger(t)
	closed.Close()
	broken := handler(closed, Budget{})
	for status, w := range map[int]*httptest.ResponseRecorder{
		401: anonymous, 400: get(h, "/?days=999999999"), 404: get(h, "/gemdeck.db"), 500: get(broken, "/"),
	} {
		if w.Code != status {
			t.Errorf("status %d, want %d: %s", w.Code, status, w.Body)
		}
	}
}

func TestChartFitsAnyAmounts(t *testing.T) {
	for _, cost := range []usage.Money{0, 1, 4 * usage.Cent, 499 * usage.Cent, 900_000 * usage.Dollar} {
		c := drawChart([]usage.Totals{{Cost: cost}, {Cost: cost / 2}}, new(5*usage.Dollar))
		top := c.Grid[len(c.Grid)-1]
		if len(c.Grid) > 6 || top.Amount < cost || top.Y != 0 || (c.Bars[0].Height > 0) != (cost > 0) || c.Bars[1].Height > c.Bars[0].Height {
			t.Errorf("%v: %+v", cost, c)
		}
	}
}
