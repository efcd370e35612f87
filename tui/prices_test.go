package tui

import (
	"testing"

	"github.com/gemdeck/gemdeck/usage"
)

func TestPricesAreUpdatedOnConfirmation(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.api.ListPrice("google/gemini-3.5-flash-lite", map[string]string{"prompt": "0.0000006", "completion": "0.000002"})
	u := w.open().press("6", "/", "3.5-flash-lite", "enter").sees("1 of 1").press("u").sees("$0.30 → $0.60 higher", "$2.50 → $2.00 lower")
	u.press("y").sees("Stored the new and higher rates.", "input $0.60", "output $2.50")
	u.press("u").sees("$2.50 → $2.00").press("l").sees("Store the lower rates?").press("y").sees("output $2.00")
}

func TestTheOverviewShowsWhatEconomySaved(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	row := settled("cursor", "generate_image", "gemini-nano-banana-2.1", 0, 2*usage.Dollar)
	row.Saved = 2 * usage.Dollar
	w.record(row)
	w.open().sees("economy saved $2.00")
}
