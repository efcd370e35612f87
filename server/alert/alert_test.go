package alert_test

import (
	"context"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/server/alert"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/usage"
)

func TestEachAlertComesOnceAPeriodAcrossProcesses(t *testing.T) {
	r := enginetest.New(t)
	var mu sync.Mutex
	told, stuck := map[string]int{}, make(chan struct{})
	r.Options.Alert = func(_ context.Context, event alert.Event, _ call.Settings) {
		<-stuck // no call waits for this
		mu.Lock()
		defer mu.Unlock()
		told[event.Event]++
	}
	r.Limit(float64(r.EstimateOf(enginetest.ImageAt(""))) * 8 / 1e9)
	var processes []*engine.Engine
	noon := time.Now().UTC().Truncate(24 * time.Hour).Add(12 * time.Hour)
	for day := range 2 {
		r.Options.Now = func() time.Time { return noon.AddDate(0, 0, day) }
		for range 2 {
			e := r.Neighbour()
			processes = append(processes, e)
			var err error
			for err == nil {
				_, err = e.GenerateImage(t.Context(), call.Caller{}, enginetest.ImageAt(""))
			}
			r.WantError(err, call.BudgetExceeded)
		}
		ledger, err := processes[len(processes)-1].Ledger(t.Context())
		r.Check(err)
		if day == 0 {
			close(stuck)
		}
		r.Await("the dashboard's alerts", func() bool {
			alerts, _ := ledger.Alerts(t.Context(), 0)
			return len(alerts) == 2 && alerts[0].At.Equal(noon.AddDate(0, 0, day))
		})
		for _, e := range processes {
			r.Check(e.Close())
		}
		processes = nil
	}

	r.Set(func(s *call.Settings) { s.Limits, s.AskAbove = nil, new(usage.Money) })
	e := r.Neighbour()
	_, err := e.GenerateImage(t.Context(), call.Caller{Awaiting: func(ctx context.Context, job usage.Job) { _ = e.Decide(ctx, job.ID, false) }}, enginetest.ImageAt(""))
	r.WantError(err, call.ConfirmationRequired)
	r.Check(e.Close())
	if want := map[string]int{alert.Limit80: 2, alert.LimitReached: 2, alert.Approval: 1}; !maps.Equal(told, want) {
		t.Errorf("told of %v, want %v", told, want)
	}
}
