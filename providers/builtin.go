package providers

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// In catalogue.json a model states only what sets it apart from its family.
// "usd" uses the names and units of [Price.Rates], and "retired" maps each
// replacement to the ids it stands in for and their last day.
//
//go:embed catalogue.json
var catalogueJSON []byte

var builtin = sync.OnceValues(func() (*Catalogue, error) {
	var file struct {
		Date     string
		Families []struct {
			Shared json.RawMessage
			Models []json.RawMessage
		}
		Retired map[string]map[string]string
	}
	if err := json.Unmarshal(catalogueJSON, &file); err != nil {
		return nil, fmt.Errorf("built-in catalogue: %w", err)
	}
	c := &Catalogue{date: file.Date, byName: map[string]*Model{}}
	for _, family := range file.Families {
		for _, own := range family.Models {
			m, err := parseModel(family.Shared, own)
			if err != nil {
				return nil, fmt.Errorf("built-in catalogue: %w", err)
			}
			c.put(m)
		}
	}
	for replacement, lastDays := range file.Retired {
		for id, lastDay := range lastDays {
			c.byName[id] = &Model{ID: id, Status: Retired, ShutdownDate: lastDay, Replacement: replacement}
		}
	}
	return c, nil
})

func parseModel(shared, own json.RawMessage) (*Model, error) {
	var entry struct {
		Model
		USD []struct {
			From        string
			Rates, Long map[string]float64
			LongAbove   int64
		}
	}
	if err := errors.Join(json.Unmarshal(shared, &entry), json.Unmarshal(own, &entry)); err != nil {
		return nil, err
	}
	for _, row := range entry.USD {
		price := priceOf(row.Rates)
		if row.Long != nil {
			price.Long, price.LongAbove = new(priceOf(row.Long)), row.LongAbove
		}
		entry.Prices = append(entry.Prices, DatedPrice{row.From, price})
	}
	return &entry.Model, nil
}

// priceOf is the inverse of [Price.Rates].
func priceOf(usd map[string]float64) Price {
	price := Price{SearchQuery: searchQueryNanos, PerSecond: map[string]int64{}}
	for name, rate := range price.tokenRates() {
		*rate = Nanos(usd[name])
	}
	for name, rate := range usd {
		if resolution, ok := strings.CutPrefix(name, perSecondPrefix); ok {
			price.PerSecond[resolution] = Nanos(rate)
		}
	}
	return price
}
