package engine

import (
	"context"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// Budget returns where today's spending stands, over all processes.
func (e *Engine) Budget(ctx context.Context) (*call.Budget, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	return e.spender.Budget(ctx, settings)
}

// UsageStatsRequest chooses the days to total. Both dates are inclusive and optional.
type UsageStatsRequest struct {
	Since string `json:"since"`
	Until string `json:"until"`
	ByDay bool   `json:"by_day"`
}

// UsageStats totals the calls of every process.
func (e *Engine) UsageStats(ctx context.Context, req UsageStatsRequest) (*usage.Stats, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	stats, err := ledger.Stats(ctx, usage.StatsQuery{Since: req.Since, Until: req.Until, ByDay: req.ByDay, Zone: settings.Zone})
	if err != nil {
		return nil, call.LedgerError(err)
	}
	return &stats, nil
}

// ResetUsage forgets the calls made before today.
func (e *Engine) ResetUsage(ctx context.Context) error {
	settings, err := e.settings()
	if err != nil {
		return err
	}
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return err
	}
	if _, err := ledger.Reset(ctx, settings.Zone); err != nil {
		return call.LedgerError(err)
	}
	return nil
}
