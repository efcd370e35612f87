-- What a half-price tier took off a call's cost.
ALTER TABLE calls ADD COLUMN saved INTEGER NOT NULL DEFAULT 0;

CREATE INDEX calls_that_saved ON calls (held_at, kind, project, saved) WHERE saved != 0;

-- The calls that wait at the service for up to two days. They have no rows in
-- holds, since no process has to stay alive for them.
CREATE TABLE batches (
    first_call INTEGER PRIMARY KEY,
    last_call  INTEGER NOT NULL,
    queued     INTEGER NOT NULL, -- how many have yet to end
    held       INTEGER NOT NULL  -- their estimates
) STRICT;
