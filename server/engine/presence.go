package engine

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/usage"
)

// Transport is how a client reaches this process.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http"
)

// httpSilence is how long an HTTP client, which has no connection to lose, counts as present.
const httpSilence = 10 * time.Minute

// presence is when each client was last heard.
type presence struct {
	mu    sync.Mutex
	heard map[connectedClient]time.Time
	// projects has each client's latest project. moved is closed and replaced when one changes.
	projects map[string]string
	moved    chan struct{}
}

type connectedClient struct {
	client    string
	transport Transport
}

// SawClient notes that an agent is connected, so that every dashboard can list
// it with this process's limit. It returns at once.
func (e *Engine) SawClient(client string, transport Transport) {
	p, who := &e.presence, connectedClient{client, transport}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.heard[who]; !known {
		e.life.Go(func(ctx context.Context) { e.announce(ctx, who) })
	}
	if p.heard == nil {
		p.heard = map[connectedClient]time.Time{}
	}
	p.heard[who] = e.opts.Now()
}

// announce keeps a heartbeat for the client until it or the engine goes.
// Nothing depends on a heartbeat but the display, so failures are passed over.
func (e *Engine) announce(ctx context.Context, who connectedClient) {
	id := rand.Text()
	var ledger *usage.Ledger
	for ctx.Err() == nil && e.presence.isPresent(who, e.opts.Now()) {
		project, called, moved := e.presence.projectOf(who.client)
		if settings, err := e.settings(); err == nil && !settings.NoUsageLog {
			agent := usage.Agent{ID: id, Client: who.client, Transport: string(who.transport), Project: project}
			if !called && who.transport == Stdio {
				agent.Project = e.projectOf(settings, "")
			}
			if limit := settings.Limits.Find(usage.Scope{}, usage.Day); limit != nil {
				agent.Limit, agent.LimitSource = &limit.Amount, limit.Source
			}
			if ledger, err = e.Ledger(ctx); err == nil {
				_ = ledger.Heartbeat(ctx, agent)
			}
		}
		select {
		case <-ctx.Done():
		case <-moved:
		case <-time.After(usage.HeartbeatEvery):
		}
	}
	if ledger != nil {
		_ = ledger.Leave(context.WithoutCancel(ctx), id)
	}
}

func (p *presence) isPresent(who connectedClient, now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if who.transport == HTTP && now.Sub(p.heard[who]) > httpSilence {
		delete(p.heard, who)
		return false
	}
	return true
}

// sawProject notes the project of a client's paid call, which may come from a root that only a call reveals.
func (p *presence) sawProject(client, project string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last, known := p.projects[client]; known && last == project {
		return
	}
	if p.projects == nil {
		p.projects = map[string]string{}
	}
	p.projects[client] = project
	if p.moved != nil {
		close(p.moved)
		p.moved = nil
	}
}

func (p *presence) projectOf(client string) (project string, known bool, moved <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.moved == nil {
		p.moved = make(chan struct{})
	}
	project, known = p.projects[client]
	return project, known, p.moved
}
