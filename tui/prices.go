package tui

import (
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/models"
)

// updatePrices reads the public list of prices, and shows what differs.
func (s *services) updatePrices() effect {
	return effect{cmd: s.start(func(ctx context.Context) tea.Msg {
		report, err := s.Engine.ComparePrices(ctx)
		switch {
		case err != nil:
			return outcome{err: err}
		case len(report.Changes)+len(report.Ignored) == 0:
			return outcome{message: "The prices are up to date."}
		}
		return reply(func() effect { return effect{open: s.pricesDialog(report)} })
	})}
}

func (s *services) pricesDialog(report *models.PriceReport) dialog {
	d := newTextDialog("Prices in OpenRouter's list, per 1M tokens", func(f *frame, width int) []string { return f.priceLines(report, width) })
	store := func(lower bool, message string) effect {
		d.close()
		return s.do(func(context.Context) (string, error) { return message, s.Engine.StorePrices(report, lower) })
	}
	d.offers = func() (offers []action) {
		if len(report.Changes) > report.Lowered() {
			offers = append(offers, on("y", "store new and higher", func() effect { return store(false, "Stored the new and higher rates.") }))
		}
		if report.Lowered() > 0 {
			offers = append(offers, on("l", "store lower too", func() effect {
				d.close()
				return effect{open: confirm("Store the lower rates?", "If Google has not lowered them, your limits will let more through.", "Store",
					func() effect { return store(true, "Stored every rate.") })}
			}))
		}
		return offers
	}
	return d
}

func (f *frame) priceLines(report *models.PriceReport, width int) (lines []string) {
	for _, change := range report.Changes {
		price, color := dollars(change.New), f.money
		if change.Old != nil {
			price = dollars(*change.Old) + " → " + price
		}
		if change.Lower() {
			color = f.warn
		}
		name := fit(shortModel(change.Model), 24) + f.muted.paint(strings.ReplaceAll(change.Rate, "_", " "))
		lines = append(lines, justify(name, color.paint(price+" "+fitRight(change.Direction(), 6)), width))
	}
	for _, ignored := range report.Ignored {
		lines = append(lines, wrap(f.muted.paint(fmt.Sprintf("%s is ignored: %s.", shortModel(ignored.Model), ignored.Reason)), width)...)
	}
	return lines
}
