package tui

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

const (
	// recentCalls fills the tallest Live panel.
	recentCalls = 80
	// Settings live in files that nothing announces a change to.
	pollSettingsEvery = time.Second
	// Time alone changes the burn rate, the countdown and who counts as connected.
	refreshEvery = 30 * time.Second
	rewatchAfter = 5 * time.Second
)

// configSnapshot is the owner's configuration at one moment.
type configSnapshot struct {
	settings call.Settings
	entries  []Setting
	signedIn bool
	// problem says what is wrong with the settings. The rest is still fit to show.
	problem string
}

func readConfig(config Config) configSnapshot {
	s := configSnapshot{signedIn: config.SignedIn()}
	var settingsErr, listErr error
	s.settings, settingsErr = config.Settings()
	s.settings.Zone = cmp.Or(s.settings.Zone, time.UTC)
	s.entries, listErr = config.List()
	if err := cmp.Or(settingsErr, listErr); err != nil {
		s.problem = err.Error()
	}
	return s
}

func (s configSnapshot) equal(other configSnapshot) bool {
	return s.signedIn == other.signedIn && s.problem == other.problem && slices.Equal(s.entries, other.entries)
}

func (s configSnapshot) entry(key string) Setting {
	if i := slices.IndexFunc(s.entries, func(e Setting) bool { return e.Key == key }); i >= 0 {
		return s.entries[i]
	}
	return Setting{Key: key, Origin: defaultOrigin}
}

// today is what every tab may show. It is quick to read, and is read after every change.
type today struct {
	configSnapshot
	// standing and month are everyone's. gauges are those of the limits.
	standing, month usage.Standing
	gauges          []usage.Gauge
	perHour         usage.Money
	recent          []usage.Row
	agents          []usage.Agent
	approvals       []usage.Job
	latestAlert     usage.Alert
	names           names
	// limitSince is when the budget was seen to change. Earlier heartbeats tell of the old one.
	limitSince time.Time
	// ledgerErr leaves the settings in reach, so that spending can still be paused.
	ledgerErr error
}

func (s *services) readToday(ctx context.Context) (today, error) {
	t := today{configSnapshot: readConfig(s.Config)}
	ledger, err := s.Engine.Ledger(ctx)
	if err == nil {
		err = t.read(ctx, ledger)
	}
	t.ledgerErr = err
	return t, nil
}

func (t *today) read(ctx context.Context, ledger *usage.Ledger) error {
	gauges, err := ledger.Gauges(ctx, append(usage.Limits{{Period: usage.Day}, {Period: usage.Month}}, t.settings.Limits...), t.settings.Zone)
	if err != nil {
		return err
	}
	t.standing, t.month, t.gauges = gauges[0].Standing, gauges[1].Standing, gauges[2:]
	if t.perHour, err = ledger.BurnRate(ctx); err != nil {
		return err
	}
	if t.recent, err = ledger.RecentRows(ctx, recentCalls); err != nil {
		return err
	}
	if t.agents, err = ledger.Agents(ctx); err != nil {
		return err
	}
	if t.approvals, err = ledger.Approvals(ctx); err != nil {
		return err
	}
	projects, err := ledger.Projects(ctx)
	if err != nil {
		return err
	}
	t.names = namesOf(append(projects, t.newProjects()...))
	alerts, err := ledger.Alerts(ctx, 0)
	if len(alerts) > 0 {
		t.latestAlert = alerts[len(alerts)-1]
	}
	return err
}

// newProjects are those that may be shown before their first call.
func (t today) newProjects() (projects []string) {
	for _, agent := range t.agents {
		projects = append(projects, agent.Project)
	}
	for _, job := range t.approvals {
		projects = append(projects, job.Project)
	}
	for _, limit := range t.settings.Limits {
		projects = append(projects, limit.Project)
	}
	for _, scope := range t.settings.PausedScopes {
		projects = append(projects, scope.Project)
	}
	return projects
}

// sameCalls tells a heartbeat from a change that makes the slower queries worth repeating.
func (t today) sameCalls(other today) bool {
	return t.month.Spent == other.month.Spent && t.month.Held == other.month.Held && t.standing.ResetsAt.Equal(other.standing.ResetsAt) &&
		reflect.DeepEqual(t.recent, other.recent)
}

// fromLedger makes a query of a function that needs the ledger.
func fromLedger[T any](e *engine.Engine, read func(context.Context, *usage.Ledger) (T, error)) func(context.Context) (T, error) {
	return func(ctx context.Context) (T, error) {
		ledger, err := e.Ledger(ctx)
		if err != nil {
			var none T
			return none, err
		}
		return read(ctx, ledger)
	}
}

// changed is the message that something may have changed, in this process or another.
type changed struct{}

// watch signals every commit to the ledger and every change of settings, until ctx ends.
// It sends nothing while they stand still, so an idle dashboard draws nothing.
func (s *services) watch() tea.Cmd {
	signal := func() {
		select {
		case s.changes <- struct{}{}:
		default: // one is already waiting
		}
	}
	return tea.Batch(s.nextChange(),
		s.start(func(ctx context.Context) tea.Msg {
			for again := true; again; again = sleep(ctx, rewatchAfter) {
				s.watchLedger(ctx, signal)
			}
			return nil
		}),
		s.start(func(ctx context.Context) tea.Msg {
			var seen configSnapshot
			for signalled := time.Now(); sleep(ctx, pollSettingsEvery); {
				if now := readConfig(s.Config); !now.equal(seen) || time.Since(signalled) >= refreshEvery {
					seen, signalled = now, time.Now()
					signal()
				}
			}
			return nil
		}))
}

func (s *services) watchLedger(ctx context.Context, signal func()) {
	ledger, err := s.Engine.Ledger(ctx)
	if err != nil {
		return // reading it reports the cause
	}
	watcher, err := ledger.Watch(ctx)
	if err != nil {
		return
	}
	defer watcher.Close()
	for ; err == nil; err = watcher.Wait(ctx) {
		signal()
	}
}

func (s *services) nextChange() tea.Cmd {
	return s.start(func(ctx context.Context) tea.Msg {
		select {
		case <-s.changes:
			return changed{}
		case <-ctx.Done():
			return nil
		}
	})
}
