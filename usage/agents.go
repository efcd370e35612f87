package usage

import (
	"context"
	"time"
)

// HeartbeatEvery is how often a server should call Heartbeat for each of its clients.
const HeartbeatEvery = 20 * time.Second

// agentSilence is how long an agent stays listed without a heartbeat. It forgives one missed beat.
const agentSilence = HeartbeatEvery * 5 / 2

// Agent is a client connected to some gemdeck server.
type Agent struct {
	ID, Client, Transport string
	Project               string // empty for none, or until its first call shows it
	// Limit is the daily limit on all spending as its server sees it, or nil. It is no allowance of
	// the agent's own. LimitSource is the file or the variable that sets it.
	Limit        *Money
	LimitSource  string
	Joined, Seen time.Time // set by the ledger
}

// Heartbeat records that an agent is connected. After the first, only [Ledger.MoveAgent] changes its project.
func (l *Ledger) Heartbeat(ctx context.Context, a Agent) error {
	return l.write(ctx, func(t *tx) error {
		if err := t.exec(`DELETE FROM agents WHERE seen_at < ?`, t.now.Add(-agentSilence).UnixMilli()); err != nil {
			return err
		}
		return t.exec(`
			INSERT INTO agents (id, client, transport, daily_limit, joined_at, seen_at, project, limit_source)
			VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?7)
			ON CONFLICT DO UPDATE SET client = ?2, transport = ?3, daily_limit = ?4, seen_at = ?5, limit_source = ?7`,
			a.ID, a.Client, a.Transport, a.Limit, t.now.UnixMilli(), a.Project, a.LimitSource)
	})
}

// MoveAgent sets a connected agent's project. It writes nothing, and fails with [ErrNotFound],
// unless there is such an agent in another project.
func (l *Ledger) MoveAgent(ctx context.Context, id, project string) error {
	return l.write(ctx, func(t *tx) error {
		return t.update(ErrNotFound, `UPDATE agents SET project = ?2 WHERE id = ?1 AND project != ?2`, id, project)
	})
}

// Leave records that an agent has gone. It hardly waits for the lock, since silence soon says the same.
func (l *Ledger) Leave(ctx context.Context, id string) error {
	return l.writeWithin(context.WithoutCancel(ctx), l.unlessStuck(catchUpPatience), func(t *tx) error { return t.exec(`DELETE FROM agents WHERE id = ?`, id) })
}

// Agents returns the connected agents, in the order they joined.
func (l *Ledger) Agents(ctx context.Context) ([]Agent, error) {
	return read(ctx, l, func(s snapshot) ([]Agent, error) {
		return all(s, func(a *Agent) []any {
			return []any{&a.ID, &a.Client, &a.Transport, &a.Project, &a.Limit, &a.LimitSource, instant{&a.Joined}, instant{&a.Seen}}
		}, `SELECT id, client, transport, project, daily_limit, limit_source, joined_at, seen_at
			FROM agents WHERE seen_at >= ? ORDER BY joined_at, id`,
			s.now.Add(-agentSilence).UnixMilli())
	})
}

// AgentNames lists, in lower case, every agent that is connected or has made a logged call.
func (l *Ledger) AgentNames(ctx context.Context) ([]string, error) {
	return read(ctx, l, func(s snapshot) ([]string, error) {
		return all(s, column[string], `SELECT name FROM scopes WHERE type = 'agent' AND NOT unlogged UNION SELECT lower(client) FROM agents ORDER BY 1`)
	})
}
