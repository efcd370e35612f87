package web

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/usage"
)

const token = "secret"

func newLedger(t *testing.T) *usage.Ledger {
	ledger, err := usage.Open(t.Context(), filepath.Join(t.TempDir(), "gemdeck.db"))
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
	limit := new(5 * usage.Dollar)
	wantText(t, get(handler(ledger, Budget{Limit: limit}), "/?days=7").Body.String(),
		`id="total">$1.84<`, "of $5.00", "$3.16 left", `width="36.80%"`, "1 unpriced", "Runs out at", usage.NotRecorded, "Last 7 days")
	wantText(t, get(handler(ledger, Budget{Limit: new(usage.Money), Paused: true}), "/").Body.String(), "spending paused", "$0.00 left")
	wantText(t, get(handler(ledger, Budget{Problem: errors.New("bad <limit>")}), "/").Body.String(), "corrected: bad &lt;limit&gt;")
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
