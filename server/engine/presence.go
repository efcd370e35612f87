package engine

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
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

// HandshakeTime is about what a client takes to greet a server and list its tools. Chores wait for that long.
const HandshakeTime = 25 * time.Millisecond

// presence is when each client was last heard.
type presence struct {
	mu       sync.Mutex
	heard    map[connectedClient]time.Time
	serverID string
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
	id := e.agentID(who.client)
	var ledger *usage.Ledger
	_ = call.Sleep(ctx, HandshakeTime)
	for ctx.Err() == nil && e.presence.isPresent(who, e.opts.Now()) {
		if settings, err := e.settings(); err == nil && !settings.NoUsageLog {
			agent := usage.Agent{ID: id, Client: who.client, Transport: string(who.transport)}
			if who.transport == Stdio {
				agent.Project = e.projectOf(settings, "")
			}
			if limit := settings.Limits.Find(usage.Scope{}, usage.Day); limit != nil {
				agent.Limit, agent.LimitSource = &limit.Amount, limit.Source
			}
			if ledger, err = e.Ledger(ctx); err == nil {
				_ = ledger.Heartbeat(ctx, agent)
			}
		}
		_ = call.Sleep(ctx, usage.HeartbeatEvery)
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

// ServerID tells this server's agents from those of others. A front hands it to its worker.
func (e *Engine) ServerID() string {
	e.presence.mu.Lock()
	defer e.presence.mu.Unlock()
	if e.presence.serverID == "" {
		e.presence.serverID = rand.Text()
	}
	return e.presence.serverID
}

// WorkFor makes this engine's callers the agents of the server with that id.
func (e *Engine) WorkFor(serverID string) {
	e.presence.mu.Lock()
	defer e.presence.mu.Unlock()
	e.presence.serverID = serverID
}

func (e *Engine) agentID(client string) string { return e.ServerID() + " " + client }

// showProject corrects a connected agent's project by its root, which only a call reveals.
func (e *Engine) showProject(c *call.Call) {
	if c.Caller.Root == "" || c.Settings.NoUsageLog {
		return
	}
	id, project := e.agentID(c.Caller.Client), c.Caller.Project
	e.life.Go(func(ctx context.Context) {
		if ledger, err := e.Ledger(ctx); err == nil {
			_ = ledger.MoveAgent(ctx, id, project) // only the display depends on it
		}
	})
}
