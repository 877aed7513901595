-- Grows a small database to temp.wanted.count candidates. See store.py.
PRAGMA synchronous = OFF;
PRAGMA cache_size = -500000;
BEGIN;
DROP TRIGGER label_candidate; -- Its work is done in bulk below.

CREATE TEMP TABLE counting AS
WITH RECURSIVE up (i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM up WHERE i + 1 < (SELECT count FROM wanted))
SELECT i FROM up;

-- 2,000 origins: 10 models, 50 authors and 200 runs.
INSERT INTO origins (origin, facts)
SELECT 1000 + i, json_object('model', 'model-' || (i % 10), 'author', 'author-' || (i / 7 % 50),
                             'run', 'run-' || (i / 10), 'batch', NULL)
FROM counting WHERE i < 2000;

-- Each outcome under 5 names for its task, on 4 devices.
INSERT INTO outcomes (outcome, facts)
SELECT 1000 + 20 * outcome + i,
       json_set(facts, '$.task', task || iif(i % 5, '_' || (i % 5), ''), '$.device', 'card-' || (i / 5),
                '$.sizes', json('{"n": 1024}'))
FROM outcomes, counting WHERE i < 20;

-- 500 problems, and 1,000 steps.
INSERT INTO problems SELECT 1000 + i, printf('pytorch:%012x', i), '' FROM counting WHERE i < 500;

CREATE TEMP TABLE copies AS
SELECT i, i + 1000 AS number, 1 + abs(random()) % (SELECT count(*) FROM candidates) AS original FROM counting;
UPDATE candidates SET created_at = 1000 * unixepoch('2026-01-01');

INSERT INTO candidates (number, origin, outcome, created_at, round, problem, step, reward, replaced_share, score,
                        speedup, median_ms, result)
SELECT copies.number, 1000 + abs(random()) % 2000, 1000 + 20 * outcome + i % 20, created_at + 2500 * i,
       i % 10 = 0, 1000 + abs(random()) % 500, 1000 * i / (SELECT count FROM wanted), reward, i % 101 / 100.0,
       score, iif(correct, 3 * score, NULL), iif(correct, 0.1 + i % 997 / 997.0, NULL), result
FROM copies CROSS JOIN candidates ON candidates.number = original CROSS JOIN outcomes USING (outcome);

CREATE TEMP TABLE shortened (number INTEGER PRIMARY KEY, response_sha256, labels, record);
INSERT INTO shortened
SELECT number, response_sha256, labels,
       json_object('prompt', substr(coalesce(json_extract(record, '$.prompt'), 'Write a kernel.'), 1, 200),
                   'response', substr(json_extract(record, '$.response'), 1, 200))
FROM records;

INSERT INTO records (number, id, response_sha256, labels, record)
SELECT copies.number, printf('copy_%020d', i), response_sha256, labels, record
FROM copies CROSS JOIN shortened ON shortened.number = original;

INSERT INTO meta_fields SELECT 100000 + i, 'meta.temperature', i / 4.0 FROM counting WHERE i < 4;
INSERT INTO candidate_fields SELECT 100000 + i % 4 AS field, number FROM copies ORDER BY field, number;

INSERT INTO hashes SELECT abs(random()) >> 3 AS prefix, number FROM copies ORDER BY prefix;
COMMIT;
