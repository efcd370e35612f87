package engine

import (
	"context"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/spend"
)

// ComparePrices reads a public list of prices, and reports what differs for Google's models.
func (e *Engine) ComparePrices(ctx context.Context) (*models.PriceReport, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	listed, err := spend.PublicPrices(ctx, settings)
	if err != nil {
		return nil, call.AsError(err)
	}
	return e.models.ComparePrices(listed, settings)
}

// StorePrices puts a report's new and higher rates in force, and with lower the rest too. It is for the owner: no tool calls it.
func (e *Engine) StorePrices(report *models.PriceReport, lower bool) error {
	return e.models.StorePrices(report, lower)
}
