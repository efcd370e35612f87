package usage

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func BenchmarkOpenNew(b *testing.B) {
	dir := b.TempDir()
	for i := 0; b.Loop(); i++ {
		l := must(Open(b.Context(), filepath.Join(dir, fmt.Sprint(i))))
		b.StopTimer()
		check(l.Close())
		b.StartTimer()
	}
}

func paidCall(b *testing.B, l *Ledger, limit Limits) {
	id := must(l.Hold(b.Context(), limit, nil, []Charge{charge(Cent)}))[0]
	check(l.MarkSent(b.Context(), id))
	check(l.Settle(b.Context(), id, Settlement{Tokens: Tokens{Input: 10, OutputImage: 1120}, Rates: map[string]float64{"input": 0.5}}))
	check(l.AddOutputs(b.Context(), []Output{{Call: id, Path: "/pictures/a.jpg"}}))
}

// BenchmarkPaidCall is four commits, or a share of them.
func BenchmarkPaidCall(b *testing.B) {
	l := newWorld(b).process()
	b.Run("alone", func(b *testing.B) {
		for b.Loop() {
			paidCall(b, l, nil)
		}
	})
	b.Run("among 50", func(b *testing.B) {
		b.SetParallelism(25)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				paidCall(b, l, nil)
			}
		})
	})
}

func BenchmarkMillionCalls(b *testing.B) {
	w, ctx := newWorld(b), b.Context()
	w.millis.Store(time.Now().UnixMilli())
	l := w.process()
	w.sql(string(must(os.ReadFile("testdata/large.sql"))))
	// A zone in which the day is nearly over, and so at its fullest.
	zone := time.FixedZone("late", int((23*time.Hour + 45*time.Minute - w.now().Sub(dayOf(w.now(), nil).start).Truncate(15*time.Minute)).Seconds()))
	middle := must(l.Call(ctx, 500_000)).Call
	var six Limits
	for _, scope := range []Scope{{}, {Project: "/projects/7"}, {Agent: "codex"}} {
		six = append(six, Limit{Scope: scope, Period: Day, Amount: maxCost}, Limit{Scope: scope, Period: Month, Amount: maxCost})
	}
	watcher := must(l.Watch(ctx))
	defer watcher.Close()

	for _, bench := range []struct {
		name string
		run  func()
	}{
		{"open", func() { check(must(Open(ctx, w.path)).Close()) }},
		// A refusal is the whole check, without the sync that a hold adds.
		{"check of six limits", func() { _, _ = l.Hold(ctx, six, zone, []Charge{chargeBy("/projects/7", "codex", maxCost)}) }},
		{"hold and release under six limits", func() {
			check(l.Release(ctx, must(l.Hold(ctx, six, zone, []Charge{chargeBy("/projects/7", "codex", Cent)}))[0], Failure{}))
		}},
		{"accounts", func() { must(l.Accounts(ctx, six, nil, zone)) }},
		{"stats of a project's month", func() {
			must(l.Stats(ctx, StatsQuery{Project: "/projects/7", Month: "last month", ByDayAndModel: true}))
		}},
		{"stats 30 days", func() {
			must(l.Stats(ctx, StatsQuery{Since: w.now().Add(-30 * 24 * time.Hour).Format(time.RFC3339), Zone: zone}))
		}},
		{"stats 30 days by day", func() { must(l.Days(ctx, 30, zone)) }},
		{"stats all time", func() { must(l.Stats(ctx, StatsQuery{})) }},
		{"overview", func() {
			must(l.Standing(ctx, zone))
			must(l.BurnRate(ctx))
			must(l.Days(ctx, 14, zone))
			must(l.Recent(ctx, 50))
			must(l.Outputs(ctx, 0, 1))
			must(l.Agents(ctx))
		}},
		{"idle poll", func() { must(watcher.poll()) }},
		{"first page", func() { must(l.Calls(ctx, View{}, nil, 100)) }},
		{"deep page by time", func() { must(l.Calls(ctx, View{}, &middle, 100)) }},
		{"deep page by cost", func() { must(l.Calls(ctx, View{Sort: ByCost}, &Call{ID: 9, Cost: new(Money(33900000))}, 100)) }},
		{"deep page by duration", func() { must(l.Calls(ctx, View{Sort: ByDuration}, &middle, 100)) }},
		{"common filter", func() { must(l.Calls(ctx, View{Filter: "codex"}, nil, 100)) }},
		{"rare filter", func() { must(l.Calls(ctx, View{Filter: "unknown"}, nil, 100)) }},
		{"filter at the far end", func() { must(l.Calls(ctx, View{Filter: "refused", Sort: ByCost}, nil, 100)) }},
		{"count all", func() { must(l.CountCalls(ctx, View{})) }},
		{"count filtered", func() { must(l.CountCalls(ctx, View{Filter: "codex"})) }},
		{"export 160,000", func() { must(l.ExportCSV(ctx, io.Discard, View{Filter: "codex"}, zone)) }},
	} {
		b.Run(bench.name, func(b *testing.B) {
			for b.Loop() {
				bench.run()
			}
		})
	}
}
