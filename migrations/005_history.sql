-- How each result was made. It stays empty unless the owner sets history_days.
CREATE TABLE history (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    group_id  TEXT NOT NULL UNIQUE, -- that of its calls and outputs
    at        INTEGER NOT NULL,
    keep_days INTEGER NOT NULL,     -- the setting at the time
    project   TEXT NOT NULL,
    folder    TEXT NOT NULL,        -- where its relative paths start
    client    TEXT NOT NULL,
    tool      TEXT NOT NULL,
    operation TEXT NOT NULL,        -- the row of the tool table that reads its arguments
    model     TEXT NOT NULL,
    cost      INTEGER,
    prompt    TEXT NOT NULL,
    arguments TEXT NOT NULL,        -- JSON
    answer    TEXT NOT NULL,
    error     TEXT NOT NULL
) STRICT;

CREATE INDEX history_by_time ON history (at);
CREATE INDEX history_by_project ON history (project);

CREATE TABLE history_inputs (
    entry     INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    source    TEXT NOT NULL, -- as the arguments have it
    path      TEXT NOT NULL,
    digest    TEXT NOT NULL,
    bytes     INTEGER NOT NULL,
    made_into TEXT NOT NULL, -- in a batch, the one output that it led to
    PRIMARY KEY (entry, position)
) STRICT, WITHOUT ROWID;

CREATE INDEX history_inputs_by_digest ON history_inputs (digest);

-- Where an entry's output has been seen since, under another name.
CREATE TABLE history_places (
    digest  TEXT NOT NULL,
    project TEXT NOT NULL,
    path    TEXT NOT NULL,
    entry   INTEGER NOT NULL,
    PRIMARY KEY (digest, project, path)
) STRICT, WITHOUT ROWID;

CREATE INDEX history_places_by_entry ON history_places (entry);

-- The search index holds words but no text. facts are made-up words, to narrow a search by.
CREATE VIRTUAL TABLE history_words USING fts5 (prompt, names, facts, content = '', contentless_delete = 1, prefix = '1 2 3');

-- A row for each deletion whose traces may still be in the index or the write-ahead log.
CREATE TABLE history_deletions (id INTEGER PRIMARY KEY AUTOINCREMENT) STRICT;

ALTER TABLE outputs ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE outputs ADD COLUMN digest TEXT NOT NULL DEFAULT '';
ALTER TABLE outputs ADD COLUMN replaced_digest TEXT NOT NULL DEFAULT '';
ALTER TABLE outputs ADD COLUMN entry INTEGER NOT NULL DEFAULT 0;
-- The id of the group's first output, which keeps variations together.
ALTER TABLE outputs ADD COLUMN first INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outputs ADD COLUMN trashed INTEGER NOT NULL DEFAULT 0;
-- Where the file was and where it is kept, if trashing had to move it.
ALTER TABLE outputs ADD COLUMN trashed_from TEXT NOT NULL DEFAULT '';
ALTER TABLE outputs ADD COLUMN trashed_to TEXT NOT NULL DEFAULT '';

CREATE INDEX outputs_by_group ON outputs (group_id);

UPDATE outputs SET first = iif(group_id = '', id, (SELECT min(id) FROM outputs o WHERE o.group_id = outputs.group_id));

CREATE INDEX outputs_by_path ON outputs (path);
CREATE INDEX outputs_by_digest ON outputs (digest) WHERE digest != '';
CREATE INDEX outputs_by_replaced ON outputs (replaced_digest) WHERE replaced_digest != '';
-- The order of the list, with all that a search reads.
CREATE INDEX outputs_in_order ON outputs (trashed, first DESC, length(path), path, tool, model, format, entry);
