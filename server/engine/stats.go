package engine

import (
	"context"
	"slices"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// UsageStatsRequest chooses the calls to total. Both dates are inclusive, and all is optional.
type UsageStatsRequest struct {
	Since         string `json:"since"`
	Until         string `json:"until"`
	Month         string `json:"month"`
	Project       string `json:"project"`
	Agent         string `json:"agent"`
	Timezone      string `json:"timezone"`
	ByDay         bool   `json:"by_day"`
	ByDayAndModel bool   `json:"-"`
}

// UsageStats totals the calls of every process.
func (e *Engine) UsageStats(ctx context.Context, req UsageStatsRequest) (*usage.Stats, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	query := usage.StatsQuery{
		Since: req.Since, Until: req.Until, Month: req.Month, Agent: usage.AgentScope(req.Agent).Agent,
		ByDay: req.ByDay, ByDayAndModel: req.ByDayAndModel, Zone: settings.Zone,
	}
	if req.Timezone != "" {
		if query.Zone, err = usage.ParseZone(req.Timezone); err != nil {
			return nil, call.Invalid("timezone %v", err)
		}
	}
	if req.Project != "" {
		if query.Project, err = e.ProjectAt(req.Project); err != nil {
			return nil, err
		}
	}
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	stats, err := ledger.Stats(ctx, query)
	if err != nil {
		return nil, call.LedgerError(err)
	}
	return &stats, nil
}

// KeptByReset returns the period whose calls a reset keeps: the longest that a limit counts.
func (e *Engine) KeptByReset() usage.Period {
	settings, err := e.settings()
	if err != nil || settings.LimitErr != nil || slices.ContainsFunc(settings.Limits, func(l usage.Limit) bool { return l.Period == usage.Month }) {
		return usage.Month
	}
	return usage.Day
}

// ResetUsage forgets the calls that no limit counts any more.
func (e *Engine) ResetUsage(ctx context.Context) error {
	settings, err := e.settings()
	if err != nil {
		return err
	}
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return err
	}
	if _, err := ledger.Reset(ctx, e.KeptByReset(), settings.Zone); err != nil {
		return call.LedgerError(err)
	}
	return nil
}
