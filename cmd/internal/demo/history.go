package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/client"
	"github.com/gemdeck/gemdeck/usage"
)

// Seed gives the demo its limits, and two weeks of made-up calls for its charts.
func (s *Sandbox) Seed(ctx context.Context, settings *config.Store, ledger *usage.Ledger, now time.Time) error {
	err := errors.Join(
		settings.SetAll(map[string]*string{
			config.KeyBudget: new("5"), config.KeyMonthlyBudget: new("80"), config.KeyAskAbove: new("0.5"),
			"notifications": new("false"), // nothing simulated belongs on the desktop
		}),
		settings.SetLimit(usage.Scope{Project: s.project(client.DemoShop)}, usage.Day, new(3*usage.Dollar)),
		settings.SetLimit(usage.Scope{Project: s.project(client.DemoApp)}, usage.Month, new(25*usage.Dollar)),
		settings.SetLimit(usage.AgentScope("codex"), usage.Day, new(2*usage.Dollar)))
	if err != nil {
		return err
	}
	calls, err := s.history(now)
	if err != nil {
		return err
	}
	return ledger.Backfill(ctx, calls)
}

// A workload is one kind of call that an agent makes, and about how often in a day.
type workload struct {
	project, client, tool, model string
	perDay                       int
	took                         time.Duration
	usage                        providers.Usage
}

func workloads() []workload {
	picture := providers.Usage{Input: 40, Thinking: 120, Output: 96, OutputImage: 1120}
	return []workload{
		{client.DemoShop, "claude-code", "generate_image", "gemini-nano-banana-2.1", 30, 9 * time.Second, picture},
		{client.DemoShop, "claude-code", "analyze_image", "gemini-3.5-flash-lite", 20, 2 * time.Second, providers.Usage{Input: 1140, Output: 260}},
		{client.DemoDocs, "codex", "generate_text", "gemini-3.8-flash", 16, 6 * time.Second, providers.Usage{Input: 9000, Thinking: 900, Output: 1400}},
		{client.DemoDocs, "codex", "generate_image", "gemini-nano-banana-2.1", 8, 9 * time.Second, picture},
		{client.DemoApp, "cursor", "generate_image", "gemini-3-pro-image", 4, 19 * time.Second, picture},
		{client.DemoApp, "cursor", "analyze_document", "gemini-3.5-flash-lite", 8, 5 * time.Second, providers.Usage{Input: 24000, Output: 700}},
	}
}

// history returns settled calls, oldest first, at the catalogue's prices. Today's all lie before now.
func (s *Sandbox) history(now time.Time) ([]usage.Call, error) {
	catalogue, err := providers.NewCatalogue(nil)
	if err != nil {
		return nil, err
	}
	var calls []usage.Call
	for daysAgo, busy := range []float64{0.6, 0.3, 0.4, 1.5, 1.1, 1.2, 0.8, 1, 0.2, 0.4, 1.7, 0.9, 1.3, 0.7} {
		start := now.Truncate(24*time.Hour).AddDate(0, 0, -daysAgo)
		length := min(24*time.Hour, now.Sub(start)+1)
		for _, load := range workloads() {
			model, known := catalogue.Find(load.model)
			if !known {
				return nil, fmt.Errorf("the demo uses %s, which is not in the catalogue", load.model)
			}
			project := s.project(load.project)
			price, _ := model.PriceOn(start)
			for range int(busy * float64(load.perDay)) {
				used := load.usage
				used.Input += rand.N(used.Input / 2)
				used.Output += rand.N(used.Output / 2)
				calls = append(calls, usage.Call{
					Charge: usage.Charge{Project: project, Client: load.client, Tool: load.tool, Model: load.model, Backend: string(providers.Gemini)},
					State:  usage.Settled, At: start.Add(rand.N(length)), Duration: load.took + rand.N(load.took/2),
					Cost: new(usage.Money(price.Cost(used))), Tokens: usage.Tokens(used), Rates: price.Rates(),
				})
			}
		}
	}
	slices.SortFunc(calls, func(a, b usage.Call) int { return a.At.Compare(b.At) })
	return calls, nil
}
