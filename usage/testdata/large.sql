-- Fills a new ledger, for benchmarks, with 1,000,000 calls over the year up to
-- now, 50 projects and 10,000 outputs.
-- Make the file with usage.Open, then run this on it:
--
--	db, _ := sql.Open("sqlite", path)
--	db.Exec(script)

PRAGMA cache_size = -200000;
BEGIN;

INSERT INTO scopes (type, name, unlogged)
SELECT 'agent', column1, 0 FROM (VALUES ('claude-code'), ('codex'), ('cursor'), ('gemini-cli'), ('opencode'), ('cli'));

WITH RECURSIVE numbers (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM numbers WHERE i < 50)
INSERT INTO scopes (type, name, unlogged) SELECT 'project', '/projects/' || i, 0 FROM numbers;

-- 60 pairings of a use with a client, each ending in 4 ways.
WITH
uses (n, tool, model, backend) AS (VALUES
    (0, 'generate_image', 'gemini-nano-banana-2.1', 'gemini'),
    (1, 'generate_image', 'gemini-nano-banana-2.1', 'vertex'),
    (2, 'generate_image', 'gemini-3-pro-image', 'gemini'),
    (3, 'analyze_image', 'gemini-3.5-flash-lite', 'gemini'),
    (4, 'analyze_image', 'gemini-3.5-flash', 'openrouter'),
    (5, 'generate_text', 'gemini-3.5-flash-lite', 'gemini'),
    (6, 'generate_text', 'gemini-3.5-flash', 'vertex'),
    (7, 'analyze_audio', 'gemini-3.5-flash-lite', 'gemini'),
    (8, 'analyze_video', 'gemini-3.5-flash', 'gemini'),
    (9, 'analyze_document', 'gemini-3.5-flash-lite', 'gemini')),
clients (n, client) AS (VALUES
    (0, 'claude-code'), (1, 'codex'), (2, 'cursor'), (3, 'gemini-cli'), (4, 'opencode'), (5, 'cli')),
endings (n, state, error_code) AS (VALUES
    (0, 'settled', ''), (1, 'released', 'QUOTA_EXCEEDED'), (2, 'refused', 'BUDGET_EXCEEDED'), (3, 'unknown', 'API_ERROR'))
INSERT INTO kinds (id, tool, model, backend, client, state, error_code, unpriced, agent)
SELECT 1 + uses.n + 10 * clients.n + 60 * endings.n, tool, model, backend, client, state, error_code, 0, 1 + clients.n
FROM uses, clients, endings;

WITH RECURSIVE
numbers (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM numbers WHERE i < 1000000),
drawn AS (
    SELECT i, i * 2654435761 % 1000003 AS dice,
        unixepoch() * 1000 - (1000000 - i) * 31536 AS at,
        CASE WHEN i % 997 = 0 THEN 3 WHEN i % 101 = 0 THEN 2 WHEN i % 53 = 0 THEN 1 ELSE 0 END AS ending
    FROM numbers)
INSERT INTO calls (kind, project, group_id, held_at, sent_at, duration_ms, estimate, cost, tokens_in, tokens_out, tokens, rates)
SELECT 1 + dice % 60 + 60 * ending, 7 + dice / 60 % 50, printf('%012x', i), at,
    iif(ending = 2, NULL, at + 2), iif(ending = 2, 0, 400 + dice % 19997), 50000000,
    CASE ending WHEN 0 THEN iif(dice % 10 < 3, 33900000, 100000 + dice * 3) WHEN 3 THEN 50000000 ELSE 0 END,
    iif(ending, 0, 326), iif(ending, 0, 1120),
    iif(ending, NULL, '{"input":326,"output":1120}'), iif(ending, NULL, '{"input":0.3,"output":2.5}')
FROM drawn;

WITH
recent AS MATERIALIZED (
    SELECT agent, project, held_at / 900000 AS quarter, cost FROM calls CROSS JOIN kinds ON kinds.id = kind
    WHERE held_at > (unixepoch() - 35 * 86400) * 1000),
quarters (scope, quarter, cost) AS (
    SELECT 0, quarter, sum(cost) FROM recent GROUP BY quarter
    UNION ALL SELECT agent, quarter, sum(cost) FROM recent GROUP BY agent, quarter
    UNION ALL SELECT project, quarter, sum(cost) FROM recent GROUP BY project, quarter)
INSERT INTO running_totals SELECT *, sum(cost) OVER (PARTITION BY scope ORDER BY quarter) FROM quarters;

INSERT INTO outputs (call_id, group_id, tool, model, path, format, replaced, width, height, bytes, saved_at)
SELECT id, group_id, 'generate_image', 'gemini-nano-banana-2.1', printf('/pictures/%d.jpg', id), 'jpeg', '',
    1024, 1024, 480000, held_at + duration_ms
FROM calls WHERE id % 100 = 0;

COMMIT;
