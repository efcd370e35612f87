// Package alert tells the owner of a limit that is nearly spent or reached, and of a
// call that waits for approval. Of all processes, one tells of each, and no call waits for it.
package alert

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// The events.
const (
	Limit80      = "limit_80"
	LimitReached = "limit_reached"
	Approval     = "approval"
)

// An Event is an alert with its particulars, as the on_alert command gets it.
type Event struct {
	usage.Alert
	Project string `json:"project,omitempty"`
	Agent   string `json:"agent,omitempty"`

	Period   usage.Period `json:"period,omitempty"`
	Limit    *usage.Money `json:"limit_usd,omitempty"`
	Spent    *usage.Money `json:"spent_usd,omitempty"`
	ResetsAt time.Time    `json:"resets_at,omitzero"`

	JobID    string       `json:"job_id,omitempty"`
	Tool     string       `json:"tool,omitempty"`
	Model    string       `json:"model,omitempty"`
	Estimate *usage.Money `json:"estimate_usd,omitempty"`
}

// Deliver hands an event to the desktop and the owner's command. It returns within a second or two.
type Deliver func(ctx context.Context, event Event, settings call.Settings)

// An Alerter raises a process's alerts.
type Alerter struct {
	config  call.Config
	ledger  call.OpenLedger
	now     func() time.Time
	deliver Deliver

	raised  sync.Map // keys: those that this process need not raise again
	raising sync.WaitGroup
}

// New returns an alerter. With a nil deliver, alerts reach only the dashboard.
func New(config call.Config, ledger call.OpenLedger, now func() time.Time, deliver Deliver) *Alerter {
	return &Alerter{config: config, ledger: ledger, now: now, deliver: deliver}
}

// Limit alerts of a limit that is 80% spent or reached, each once in its period. It returns at once.
func (a *Alerter) Limit(ctx context.Context, g usage.Gauge, reached bool) {
	var alerts []pending
	add := func(name, title, message string) {
		alerts = append(alerts, pending{
			// A limit that the owner has changed is a new one.
			key:    fmt.Sprint(name, " ", g.Limit, " ", g.Since.Unix()),
			expiry: g.ResetsAt,
			event: Event{
				Alert:   usage.Alert{Event: name, Title: title, Message: message},
				Project: g.Project, Agent: g.Agent, Period: g.Period, Limit: &g.Amount, Spent: &g.Spent, ResetsAt: g.ResetsAt,
			},
		})
	}
	spent := fmt.Sprintf("%v of %v is spent.", g.Spent, g.Limit)
	if g.NearlySpent() {
		add(Limit80, "80% of a "+g.Period.Adjective()+" limit is spent", spent)
	}
	if reached {
		add(LimitReached, "A "+g.Period.Adjective()+" limit is reached", spent+" Calls that do not fit are refused.")
	}
	a.raise(ctx, alerts...)
}

// Approval alerts of a job that waits for a person. It returns at once.
func (a *Alerter) Approval(ctx context.Context, job usage.Job) {
	a.raise(ctx, pending{
		key:    fmt.Sprint(Approval, " ", job.ID, " ", job.Asked.UnixNano()),
		expiry: job.Asked.Add(usage.ApprovalTime),
		event: Event{
			Alert: usage.Alert{
				Event: Approval, Title: "A call waits for approval",
				Message: job.Question() + " Answer in the dashboard, or with `gemdeck jobs approve " + job.ID + "`.",
			},
			Project: job.Project, Agent: job.Client, JobID: job.ID, Tool: job.Tool, Model: job.Model, Estimate: job.Estimate,
		},
	})
}

type pending struct {
	key    string
	expiry time.Time
	event  Event
}

func (a *Alerter) raise(ctx context.Context, alerts ...pending) {
	var fresh []pending
	for _, p := range alerts {
		if _, again := a.raised.LoadOrStore(p.key, nil); !again {
			fresh = append(fresh, p)
		}
	}
	if len(fresh) == 0 {
		return
	}
	a.raising.Go(func() {
		for _, p := range fresh {
			if a.tell(context.WithoutCancel(ctx), p) != nil {
				a.raised.Delete(p.key) // the next call tries again
			}
		}
	})
}

func (a *Alerter) tell(ctx context.Context, p pending) error {
	settings, settingsErr := a.config.Settings()
	ledger, ledgerErr := a.ledger(ctx)
	if err := cmp.Or(settingsErr, ledgerErr); err != nil {
		return err
	}
	stored := p.event.Alert
	if settings.NoUsageLog {
		stored.Message = "" // it has names
	}
	first, err := ledger.RaiseAlert(ctx, p.key, p.expiry, stored)
	if first && a.deliver != nil {
		p.event.At = a.now().Truncate(time.Second)
		a.deliver(ctx, p.event, settings)
	}
	return err
}

// Close waits for the alerts that are on their way, which a short command would otherwise take with it.
func (a *Alerter) Close() { a.raising.Wait() }
