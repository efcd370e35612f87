-- Times are Unix milliseconds and money is nano-dollars.

-- A kind is everything about a call that has few distinct values. Totals and
-- filters work on this small table, then read ranges of calls_by_kind.
CREATE TABLE kinds (
    id         INTEGER PRIMARY KEY,
    tool       TEXT NOT NULL,
    model      TEXT NOT NULL,
    backend    TEXT NOT NULL,
    client     TEXT NOT NULL,
    state      TEXT NOT NULL, -- 'held' for as long as the call has a row in holds
    error_code TEXT NOT NULL,
    unpriced   INTEGER NOT NULL,
    UNIQUE (tool, model, backend, client, state, error_code, unpriced)
) STRICT;

CREATE TABLE calls (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    kind        INTEGER NOT NULL,
    group_id    TEXT NOT NULL,
    held_at     INTEGER NOT NULL,
    sent_at     INTEGER,
    duration_ms INTEGER NOT NULL DEFAULT 0,
    estimate    INTEGER,
    cost        INTEGER NOT NULL, -- what the budget counts: the estimate until the real cost is known
    tokens_in   INTEGER NOT NULL DEFAULT 0,
    tokens_out  INTEGER NOT NULL DEFAULT 0,
    tokens      TEXT, -- JSON, by modality
    rates       TEXT  -- JSON, USD per million tokens
) STRICT;

CREATE INDEX calls_by_time ON calls (held_at, id, kind, cost);
CREATE INDEX calls_by_cost ON calls (cost, id, kind);
CREATE INDEX calls_by_duration ON calls (duration_ms, id, kind);
CREATE INDEX calls_by_kind ON calls (kind, held_at, cost, tokens_in, tokens_out);

-- The calls that have not ended.
CREATE TABLE holds (
    call_id     INTEGER PRIMARY KEY,
    sent        INTEGER NOT NULL DEFAULT 0,
    lease_until INTEGER NOT NULL
) STRICT;

CREATE TABLE outputs (
    id       INTEGER PRIMARY KEY,
    call_id  INTEGER NOT NULL, -- 0 for a local tool
    group_id TEXT NOT NULL,
    tool     TEXT NOT NULL,
    model    TEXT NOT NULL,
    path     TEXT NOT NULL,
    format   TEXT NOT NULL,
    replaced TEXT NOT NULL,
    width    INTEGER NOT NULL,
    height   INTEGER NOT NULL,
    bytes    INTEGER NOT NULL,
    saved_at INTEGER NOT NULL
) STRICT;

CREATE INDEX outputs_by_call ON outputs (call_id);

CREATE TABLE jobs (
    id               TEXT PRIMARY KEY,
    tool             TEXT NOT NULL,
    client           TEXT NOT NULL,
    state            TEXT NOT NULL,
    progress         TEXT NOT NULL,
    started_at       INTEGER NOT NULL,
    ended_at         INTEGER,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    lease_until      INTEGER NOT NULL,
    resume           BLOB,
    result           BLOB
) STRICT;

CREATE INDEX jobs_by_end ON jobs (ended_at);

CREATE TABLE agents (
    id          TEXT PRIMARY KEY,
    client      TEXT NOT NULL,
    transport   TEXT NOT NULL,
    daily_limit INTEGER,
    joined_at   INTEGER NOT NULL,
    seen_at     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE uploads (
    key        TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    uri        TEXT NOT NULL,
    mime       TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
