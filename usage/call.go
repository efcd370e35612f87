package usage

import (
	"cmp"
	"database/sql"
	"errors"
	"time"
)

// CallID identifies one request to a model. Ids are never reused.
type CallID int64

// State is where a call is in its life.
type State string

// A call moves from Held to Sent or Queued, and then to Settled, Released or Unknown.
const (
	Held      State = "held"      // its estimate is reserved, and no request is out
	Sent      State = "sent"      // its request is out
	Queued    State = "queued"    // its request waits at the service, in a [Batch]
	Settled   State = "settled"   // answered, at a known cost
	Released  State = "released"  // ended without being billed
	Unknown   State = "unknown"   // sent and never answered: counts at its estimate
	Corrected State = "corrected" // was Unknown, until its owner gave the real cost
	Refused   State = "refused"   // never held: in no total
)

// Open reports whether the call has yet to end.
func (s State) Open() bool { return s == Held || s == Sent || s == Queued }

// codeInterrupted is the error code of a call whose process died.
const codeInterrupted = "INTERRUPTED"

// Charge describes a request that is about to be made.
type Charge struct {
	Tool, Model, Backend, Client string
	// Project is the absolute path of the project, or empty for none.
	Project string
	// Unlogged keeps the names above out of the ledger. Limits count the call by digests of them.
	Unlogged bool

	// Group ties together the requests and outputs of one tool call. It is also the job's id.
	Group string
	// Estimate is nil when the model has no known price.
	Estimate *Money
}

// Tokens are what a reply was billed for. No token is in two fields.
type Tokens struct {
	Input         int64 `json:"input,omitempty"`
	InputAudio    int64 `json:"input_audio,omitempty"`
	Cached        int64 `json:"cached,omitempty"`
	CachedAudio   int64 `json:"cached_audio,omitempty"`
	Output        int64 `json:"output,omitempty"`
	Thinking      int64 `json:"thinking,omitempty"`
	OutputImage   int64 `json:"output_image,omitempty"`
	OutputAudio   int64 `json:"output_audio,omitempty"`
	OutputVideo   int64 `json:"output_video,omitempty"`
	SearchQueries int64 `json:"search_queries,omitempty"`
}

// Plus returns the tokens of two replies together.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{
		t.Input + u.Input, t.InputAudio + u.InputAudio, t.Cached + u.Cached, t.CachedAudio + u.CachedAudio,
		t.Output + u.Output, t.Thinking + u.Thinking,
		t.OutputImage + u.OutputImage, t.OutputAudio + u.OutputAudio, t.OutputVideo + u.OutputVideo,
		t.SearchQueries + u.SearchQueries,
	}
}

// In is the number of tokens sent to the model.
func (t Tokens) In() int64 { return t.Input + t.InputAudio + t.Cached + t.CachedAudio }

// Out is the number of tokens the model produced, thinking included.
func (t Tokens) Out() int64 {
	return t.Output + t.Thinking + t.OutputImage + t.OutputAudio + t.OutputVideo
}

// Call is one row of the ledger.
type Call struct {
	ID CallID
	Charge
	State State
	Failure

	// Cost is what the call counts as: its estimate while it is open or Unknown, and nothing if it
	// was Released or Refused. It is nil when the model has no known price.
	Cost   *Money
	Saved  Money // by a half-price tier
	Tokens Tokens
	Rates  map[string]float64 // USD per million tokens

	At       time.Time     // when it was held, which decides its day
	SentAt   time.Time     // zero if it never was
	Duration time.Duration // from SentAt to its end; 0 while open, or if nobody saw the end
}

// Amount is the cost for people: "$0.04", "~$0.14" for an estimate, "unpriced", or "" for a call
// that could not have been billed.
func (c Call) Amount() string {
	switch {
	case c.State == Released || c.State == Refused:
		return ""
	case c.Cost == nil:
		return "unpriced"
	case c.State.Open() || c.State == Unknown:
		return "~" + c.Cost.String()
	}
	return c.Cost.String()
}

const (
	callColumns = `SELECT c.id, k.tool, k.model, k.backend, k.client,
		coalesce((SELECT name FROM scopes WHERE id = c.project AND NOT unlogged), ''), c.group_id, c.estimate,
		CASE WHEN h.sent THEN 'sent' WHEN k.state = 'held' AND h.call_id IS NULL THEN 'queued' ELSE k.state END,
		k.error_code, k.reason, iif(k.unpriced, NULL, c.cost), c.saved, c.tokens, c.rates,
		c.held_at, c.sent_at, c.duration_ms * 1000000 `
	selectCalls     = callColumns + `FROM calls c CROSS JOIN kinds k ON k.id = c.kind LEFT JOIN holds h ON h.call_id = c.id`
	selectOpenCalls = callColumns + `FROM holds h CROSS JOIN calls c ON c.id = h.call_id CROSS JOIN kinds k ON k.id = c.kind`
)

func (c *Call) fields() []any {
	return []any{
		&c.ID, &c.Tool, &c.Model, &c.Backend, &c.Client, &c.Project, &c.Group, &c.Estimate,
		&c.State, &c.ErrorCode, &c.Reason, &c.Cost, &c.Saved, document{&c.Tokens}, document{&c.Rates},
		instant{&c.At}, instant{&c.SentAt}, &c.Duration,
	}
}

func findCall(q querier, id CallID) (Call, error) {
	return one(q, (*Call).fields, selectCalls+` WHERE c.id = ?`, id)
}

// kindOf finds or makes the row of kinds that describes c.
func (t *tx) kindOf(c Call, agent int64) (int64, error) {
	const columns = `(tool, model, backend, client, state, error_code, unpriced, agent, reason)`
	kind := []any{c.Tool, c.Model, c.Backend, c.Client, c.State, c.ErrorCode, c.Cost == nil, agent, c.Reason}
	if c.Unlogged {
		copy(kind, []any{"", "", "", ""})
	}
	id, err := one(t, column[int64], `SELECT id FROM kinds WHERE `+columns+` = (?, ?, ?, ?, ?, ?, ?, ?, ?)`, kind...)
	if !errors.Is(err, sql.ErrNoRows) {
		return id, err
	}
	return t.insert(`INSERT INTO kinds `+columns+` VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`, kind...)
}

// addCall stores a new call. A zero At means now.
func (t *tx) addCall(c Call) (_ CallID, err error) {
	b := booking{heldAt: cmp.Or(c.At, t.now).UnixMilli()}
	if b.agent, err = t.scopeID(AgentScope(c.Client), c.Unlogged); err != nil {
		return 0, err
	}
	if b.project, err = t.scopeID(Scope{Project: c.Project}, c.Unlogged); err != nil {
		return 0, err
	}
	kind, err := t.kindOf(c, b.agent)
	if err != nil {
		return 0, err
	}
	id, err := t.insert(`INSERT INTO calls (kind, project, group_id, held_at, estimate, cost) VALUES (?, ?, ?, ?, ?, ?)`,
		kind, b.project, c.Group, b.heldAt, c.Estimate, c.counted())
	if err != nil {
		return 0, err
	}
	return CallID(id), t.book(b, c.counted())
}

// counted is what limits count the call as.
func (c Call) counted() Money {
	if c.Cost == nil {
		return 0
	}
	return *c.Cost
}

// saveEnded stores the outcome of c and drops its hold.
func (t *tx) saveEnded(c Call) error {
	before, err := one(t, (*booking).fields, selectBookings+` WHERE c.id = ?`, c.ID)
	if err != nil {
		return err
	}
	kind, err := t.kindOf(c, before.agent)
	if err != nil {
		return err
	}
	err = t.exec(`
		UPDATE calls SET kind = ?, cost = ?, saved = ?, duration_ms = ?, tokens_in = ?, tokens_out = ?, tokens = ?, rates = ?
		WHERE id = ?`,
		kind, c.counted(), c.Saved, c.Duration.Milliseconds(), c.Tokens.In(), c.Tokens.Out(), document{c.Tokens}, document{c.Rates}, c.ID)
	if err != nil {
		return err
	}
	if err := t.book(before, c.counted()-before.cost); err != nil {
		return err
	}
	return t.exec(`DELETE FROM holds WHERE call_id = ?`, c.ID)
}
