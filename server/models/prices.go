package models

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// PriceReport is how a public list of prices differs from those in force.
type PriceReport struct {
	Changes []RateChange   `json:"changes"`
	Ignored []IgnoredPrice `json:"ignored"`

	repricings []providers.Repricing
	damaged    bool // the stored prices are unreadable
}

// RateChange is one rate that differs, in US dollars per million tokens.
type RateChange struct {
	Model string `json:"model"`
	Rate  string `json:"rate"`
	// Old is nil for a new model or rate.
	Old *float64 `json:"old_usd"`
	New float64  `json:"new_usd"`
}

// Lower reports whether the change would let a limit admit more.
func (c RateChange) Lower() bool { return c.Old != nil && c.New < *c.Old }

// Direction is new, higher or lower.
func (c RateChange) Direction() string {
	switch {
	case c.Old == nil:
		return "new"
	case c.Lower():
		return "lower"
	}
	return "higher"
}

// IgnoredPrice is a model whose listed price is not offered for storing.
type IgnoredPrice struct {
	Model  string `json:"model"`
	Reason string `json:"reason"`
}

// Lowered counts the changes that lower a rate.
func (r *PriceReport) Lowered() (n int) {
	for _, change := range r.Changes {
		if change.Lower() {
			n++
		}
	}
	return n
}

func (r *Registry) pricesPath() string { return filepath.Join(r.home, "prices.json") }

func (r *Registry) storedPrices() (map[string]providers.PriceUpdate, error) {
	updates := map[string]providers.PriceUpdate{}
	content, err := os.ReadFile(r.pricesPath())
	if err == nil {
		err = json.Unmarshal(content, &updates)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, call.Invalid("the prices in %s are unreadable (%v); `gemdeck models update` replaces them", r.pricesPath(), err)
	}
	return updates, nil
}

// ComparePrices reports what storing a public list would change.
func (r *Registry) ComparePrices(listed []providers.ListedModel, settings call.Settings) (*PriceReport, error) {
	updates, unreadable := r.storedPrices()
	catalogue, err := providers.NewUpdatedCatalogue(updates, nil)
	if err != nil {
		return nil, err
	}
	owners := map[string]bool{}
	for id := range settings.Overrides {
		choice, _ := catalogue.Resolve(id, providers.Gemini, r.now())
		owners[choice.ID] = true
	}
	report := &PriceReport{Changes: []RateChange{}, Ignored: []IgnoredPrice{}, damaged: unreadable != nil}
	for _, repricing := range catalogue.Reprice(listed, r.now()) {
		switch {
		case owners[repricing.ID]:
			report.Ignored = append(report.Ignored, IgnoredPrice{repricing.ID, "config.toml has its own entry for it"})
		case repricing.Problem != "":
			report.Ignored = append(report.Ignored, IgnoredPrice{repricing.ID, repricing.Problem})
		default:
			report.add(repricing)
		}
	}
	if report.damaged && len(report.Changes) == 0 {
		return report, os.Remove(r.pricesPath()) // the built-in prices are the list's
	}
	return report, nil
}

func (r *PriceReport) add(repricing providers.Repricing) {
	r.repricings = append(r.repricings, repricing)
	var old map[string]float64
	if repricing.Old != nil {
		old = repricing.Old.AllRates()
	}
	rates := repricing.Listed.AllRates()
	for _, name := range slices.Sorted(maps.Keys(rates)) {
		change := RateChange{Model: repricing.ID, Rate: name, New: rates[name]}
		if was, ok := old[name]; ok {
			change.Old = &was
		}
		if change.New != old[name] {
			r.Changes = append(r.Changes, change)
		}
	}
}

// StorePrices puts a report's new and higher rates in force for every process, and with lower the rest too.
func (r *Registry) StorePrices(report *PriceReport, lower bool) error {
	updates, err := r.storedPrices()
	if err != nil && !report.damaged {
		return err
	}
	if updates == nil {
		updates = map[string]providers.PriceUpdate{}
	}
	for _, repricing := range report.repricings {
		update := providers.PriceUpdate{Draws: repricing.Draws}
		if update.From, update.Price = r.now().UTC().Format(time.DateOnly), repricing.Raised; lower {
			update.Price = repricing.Listed
		}
		updates[repricing.ID] = update
	}
	if err = os.MkdirAll(r.home, 0o700); err == nil {
		err = files.WriteAtomic(r.pricesPath(), 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(updates) })
	}
	if err != nil {
		return call.Errorf(call.FileWriteError, "the prices could not be stored: %v", err)
	}
	return nil
}
