-- Candidates gain what experiments are grouped and measured by: a named problem, a step, a reward and `meta`.

-- Each distinct answer to "what was asked". pass@k counts the samples of one row, and filters go by its name.
CREATE TABLE problems (
    problem INTEGER PRIMARY KEY,
    name TEXT, -- The result's `problem`.
    variant TEXT NOT NULL -- From `record_labels`: `pinned` when there is a name, and `posed` when there is none.
);
CREATE INDEX problems_by_name ON problems (name, variant);

-- Each distinct field of a record's `meta`, by its path: "meta.sampling.top_k".
CREATE TABLE meta_fields (
    field INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    value NOT NULL, -- A number, a text, or the blob "true" or "false".
    UNIQUE (name, value)
);

CREATE TABLE candidate_fields (
    field INTEGER NOT NULL REFERENCES meta_fields,
    number INTEGER NOT NULL REFERENCES candidates,
    PRIMARY KEY (field, number)
) WITHOUT ROWID;

-- `problem` was a hash, and becomes a row of `problems`.
ALTER TABLE candidates ADD COLUMN step INTEGER;
ALTER TABLE candidates ADD COLUMN reward REAL;
ALTER TABLE candidates ADD COLUMN replaced_share REAL;

-- Whether it was right at reduced sizes. Null unless the verdict is provisional.
ALTER TABLE outcomes ADD COLUMN provisional_correct INTEGER AS (json_extract(facts, '$.provisional_correct'));

-- Equal samples are each stored, so no job is found by its record any more.
DROP INDEX jobs_by_fingerprint;
ALTER TABLE jobs DROP COLUMN fingerprint;

-- The next two views read a record in the same way for those that are here and those that are to come. JSON
-- that is nested too deeply for SQLite counts as empty.
CREATE VIEW record_labels AS
SELECT number, iif(CAST(step AS INTEGER) = step, CAST(step AS INTEGER), NULL) AS step,
       pinned, json_array(pinned, prompt_sha256, reference) AS posed
FROM (
    SELECT number, prompt_sha256, json_extract(fields, '$.step') AS step, json_extract(fields, '$.reference') AS reference,
           coalesce((SELECT group_concat(key || '=' || CAST(value AS INTEGER), ' ')
                     FROM (SELECT key, value FROM json_each(fields, '$.sizes') ORDER BY key)), '')
           || coalesce(' ' || json_extract(fields, '$.precision'), '') AS pinned
    FROM (SELECT number, prompt_sha256, iif(json_valid(record), record, '{}') AS fields FROM records)
);

-- Lists, nulls and long texts are nothing to group by.
CREATE VIEW record_fields AS
SELECT number, replace(substr(fullkey, 3), '"', '') AS name,
       iif(type IN ('true', 'false'), CAST(type AS BLOB), atom) AS value
FROM records CROSS JOIN json_tree(iif(json_valid(labels), labels, '{}'), '$.meta')
WHERE length(atom) BETWEEN 1 AND 1024 AND NOT instr(fullkey, '[');

-- Until a candidate has a result, its problem is the task that its record names.
CREATE TRIGGER label_candidate AFTER INSERT ON records
BEGIN
    INSERT OR IGNORE INTO meta_fields (name, value) SELECT name, value FROM record_fields WHERE number = NEW.number;
    INSERT OR IGNORE INTO candidate_fields
    SELECT field, number FROM record_fields CROSS JOIN meta_fields USING (name, value) WHERE number = NEW.number;
    INSERT INTO problems (name, variant)
    SELECT task, '' FROM candidates JOIN outcomes USING (outcome)
    WHERE number = NEW.number AND NOT EXISTS (SELECT 1 FROM problems WHERE name IS task AND variant = '');
    UPDATE candidates
    SET step = (SELECT step FROM record_labels WHERE number = NEW.number),
        problem = (SELECT problem FROM outcomes CROSS JOIN problems ON name IS task AND variant = ''
                   WHERE outcome = candidates.outcome)
    WHERE number = NEW.number;
END;

DROP VIEW summary;
CREATE VIEW summary AS
SELECT number, id, record_id, model, author, origins.run, batch, created_at, round, parent, status, task, tier,
       correct, unverified_reason, syntax, api, compile_execute, benchmark, findings, score, lane, engine, target,
       device, sizes, median_ms, speedup, result, problems.name AS problem, step, reward, replaced_share,
       provisional_correct
FROM candidates JOIN origins USING (origin) JOIN outcomes USING (outcome) JOIN records USING (number)
LEFT JOIN problems ON problems.problem = candidates.problem;

-- The rest fills all this in for what is stored already.

CREATE TEMP TABLE named (result INTEGER PRIMARY KEY, hash INTEGER, name TEXT, reward REAL);
INSERT INTO named
SELECT results.result, problem,
       coalesce(iif(json_extract(verdict, '$.lane') = 'pytorch',
                    'pytorch:' || substr(json_extract(verdict, '$.sha256.task'), 1, 12), NULL),
                json_extract(verdict, '$.task')),
       json_extract(verdict, '$.reward')
FROM results JOIN candidates USING (number) WHERE json_valid(verdict);

-- A response that failed before it reached PyTorch has no hash of its problem. Without the name of
-- another response to the same prompt, it would be missing from that problem's pass rate.
UPDATE named SET name = siblings.name
FROM (SELECT hash, min(name) AS name FROM named WHERE name LIKE 'pytorch:%' GROUP BY hash) AS siblings
WHERE named.name IS NULL AND named.hash = siblings.hash;

UPDATE results SET verdict = json_set(verdict, '$.problem', (SELECT name FROM named WHERE result = results.result),
                                      '$.replaced_share', NULL, '$.evidence', NULL, '$.provisional', NULL)
WHERE json_valid(verdict);

CREATE TEMP TABLE labelled (number INTEGER PRIMARY KEY, name TEXT, variant TEXT, step INTEGER, reward REAL);
INSERT INTO labelled
SELECT number, coalesce(name, task), iif(coalesce(name, task) IS NULL, posed, pinned), record_labels.step, named.reward
FROM candidates JOIN outcomes USING (outcome) JOIN record_labels USING (number) LEFT JOIN named USING (result);

INSERT INTO problems (name, variant) SELECT DISTINCT name, variant FROM labelled;
UPDATE candidates SET (problem, step, reward) = (
    SELECT problem, step, reward
    FROM labelled CROSS JOIN problems ON problems.name IS labelled.name AND problems.variant = labelled.variant
    WHERE number = candidates.number
);
CREATE INDEX candidates_by_problem ON candidates (problem);

INSERT OR IGNORE INTO meta_fields (name, value) SELECT name, value FROM record_fields;
INSERT OR IGNORE INTO candidate_fields SELECT field, number FROM record_fields CROSS JOIN meta_fields USING (name, value);

DROP TABLE named;
DROP TABLE labelled;

-- A task is stored when it is posted, and within each record that brings its own. It loses `torch`, and keeps the
-- order of its sizes and its default pattern, which only the order of its keys held.
CREATE TEMP TABLE own_tasks (name TEXT UNIQUE, number INTEGER UNIQUE, definition TEXT NOT NULL);
INSERT INTO own_tasks
SELECT name, NULL, definition FROM tasks WHERE json_valid(definition)
UNION ALL
SELECT NULL, number, json_extract(record, '$.task') FROM records
WHERE iif(json_valid(record), json_type(record, '$.task'), NULL) = 'object';

UPDATE own_tasks SET definition = json_remove(definition, '$.torch');
UPDATE own_tasks SET definition = json_set(
    definition, '$.size_order', json((SELECT json_group_array(key) FROM json_each(own_tasks.definition, '$.sizes')))
) WHERE json_type(definition, '$.sizes') = 'object';
UPDATE own_tasks SET definition = json_set(
    definition, '$.default_pattern', (SELECT key FROM json_each(own_tasks.definition, '$.patterns') LIMIT 1)
) WHERE json_extract(definition, '$.patterns') <> '{}';

UPDATE tasks SET definition = own_tasks.definition FROM own_tasks WHERE own_tasks.name = tasks.name;
UPDATE records SET received = coalesce(received, CAST(record AS BLOB)), record = json_set(record, '$.task', json(definition))
FROM own_tasks WHERE own_tasks.number = records.number;
DROP TABLE own_tasks;
