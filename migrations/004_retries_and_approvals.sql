-- What lets a retry find a job, and take a result that its first caller never got.
ALTER TABLE jobs ADD COLUMN request TEXT NOT NULL DEFAULT '';   -- a keyed digest
ALTER TABLE jobs ADD COLUMN inputs BLOB;                        -- encrypted with a key that takes the request to derive
ALTER TABLE jobs ADD COLUMN extras BLOB;                        -- the preview, and digests of the saved files
ALTER TABLE jobs ADD COLUMN process TEXT NOT NULL DEFAULT '';   -- which runs it
ALTER TABLE jobs ADD COLUMN recipient TEXT NOT NULL DEFAULT ''; -- the process in which a caller waits for it
ALTER TABLE jobs ADD COLUMN delivered_at INTEGER;
ALTER TABLE jobs ADD COLUMN transient INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN unlogged INTEGER NOT NULL DEFAULT 0;

CREATE INDEX jobs_by_request ON jobs (request) WHERE request != '';

-- What the owner is asked.
ALTER TABLE jobs ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN estimate INTEGER;
ALTER TABLE jobs ADD COLUMN asked_at INTEGER;
ALTER TABLE jobs ADD COLUMN approval TEXT NOT NULL DEFAULT '';

-- The process that adds an alert's key is the one that delivers it.
CREATE TABLE alerts (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    key        TEXT NOT NULL UNIQUE,
    event      TEXT NOT NULL,
    title      TEXT NOT NULL,
    message    TEXT NOT NULL,
    raised_at  INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
