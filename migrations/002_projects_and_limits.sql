-- A scope is a project or an agent: what a limit can apply to. The id 0, which
-- has no row, stands for everything in running_totals and for none elsewhere.
CREATE TABLE scopes (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    type     TEXT NOT NULL,    -- 'project' or 'agent'
    name     TEXT NOT NULL,    -- a path, or a client's name in lower case
    unlogged INTEGER NOT NULL, -- then name is only a digest
    UNIQUE (type, name)
) STRICT;

INSERT INTO scopes (type, name, unlogged) SELECT DISTINCT 'agent', lower(client), 0 FROM kinds WHERE client != '';

-- A kind gains its agent's scope, and the reason for a failure.
ALTER TABLE kinds RENAME TO old_kinds;

CREATE TABLE kinds (
    id         INTEGER PRIMARY KEY,
    tool       TEXT NOT NULL,
    model      TEXT NOT NULL,
    backend    TEXT NOT NULL,
    client     TEXT NOT NULL,
    state      TEXT NOT NULL, -- 'held' for as long as the call has a row in holds
    error_code TEXT NOT NULL,
    unpriced   INTEGER NOT NULL,
    agent      INTEGER NOT NULL DEFAULT 0,
    reason     TEXT NOT NULL DEFAULT '',
    UNIQUE (tool, model, backend, client, state, error_code, unpriced, agent, reason)
) STRICT;

INSERT INTO kinds SELECT k.*, coalesce(s.id, 0), '' FROM old_kinds k LEFT JOIN scopes s ON s.name = lower(k.client);

DROP TABLE old_kinds;

-- The project is not part of a kind: fifty of them would make fifty times the kinds.
ALTER TABLE calls ADD COLUMN project INTEGER NOT NULL DEFAULT 0;

CREATE INDEX calls_by_project ON calls (project, held_at, kind, cost, tokens_in, tokens_out) WHERE project != 0;

-- What each scope's calls cost, by the quarter of an hour, since every zone's
-- day starts on one. Any day or month is then the difference of two rows.
CREATE TABLE running_totals (
    scope   INTEGER NOT NULL,
    quarter INTEGER NOT NULL, -- held_at / 900000
    cost    INTEGER NOT NULL, -- in this quarter
    total   INTEGER NOT NULL, -- up to its end
    PRIMARY KEY (scope, quarter)
) STRICT, WITHOUT ROWID;

-- No limit looks further back than a month.
WITH
recent AS MATERIALIZED (
    SELECT agent, held_at / 900000 AS quarter, sum(cost) AS cost
    FROM calls INDEXED BY calls_by_time CROSS JOIN kinds ON kinds.id = kind
    WHERE held_at >= min((SELECT max(held_at) FROM calls), unixepoch() * 1000) - 35 * 86400000
    GROUP BY quarter, agent),
quarters (scope, quarter, cost) AS (
    SELECT * FROM recent WHERE agent != 0
    UNION ALL
    SELECT 0, quarter, sum(cost) FROM recent GROUP BY quarter)
INSERT INTO running_totals SELECT *, sum(cost) OVER (PARTITION BY scope ORDER BY quarter) FROM quarters;

ALTER TABLE agents ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE agents ADD COLUMN limit_source TEXT NOT NULL DEFAULT '';
