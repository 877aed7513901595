-- Times are milliseconds since 1970, in UTC.
--
-- Filters and statistics read only `candidates`, whose rows are a few dozen bytes. What many candidates have
-- in common is stored once, in `origins` and `outcomes`, and what is large is in `records` and `results`.

-- Each distinct answer to "who sent it".
CREATE TABLE origins (
    origin INTEGER PRIMARY KEY,
    model TEXT AS (json_extract(facts, '$.model')) STORED,
    author TEXT AS (json_extract(facts, '$.author')) STORED,
    run TEXT AS (json_extract(facts, '$.run')) STORED,
    batch TEXT AS (json_extract(facts, '$.batch')) STORED,
    facts TEXT NOT NULL UNIQUE
);
CREATE INDEX origins_by_model ON origins (model);
CREATE INDEX origins_by_author ON origins (author);
CREATE INDEX origins_by_run ON origins (run);
CREATE INDEX origins_by_batch ON origins (batch);

-- Each distinct answer to "what became of it".
CREATE TABLE outcomes (
    outcome INTEGER PRIMARY KEY,
    status TEXT AS (json_extract(facts, '$.status')) STORED,
    task TEXT AS (json_extract(facts, '$.task')) STORED,
    tier TEXT AS (json_extract(facts, '$.tier')) STORED,
    correct INTEGER AS (json_extract(facts, '$.correct')) STORED,
    unverified_reason TEXT AS (json_extract(facts, '$.unverified_reason')) STORED,
    syntax TEXT AS (json_extract(facts, '$.syntax')) STORED,
    api TEXT AS (json_extract(facts, '$.api')) STORED,
    compile_execute TEXT AS (json_extract(facts, '$.compile_execute')) STORED,
    benchmark TEXT AS (json_extract(facts, '$.benchmark')) STORED,
    -- The codes of errors and warnings, sorted, with a space either side of each.
    findings TEXT AS (json_extract(facts, '$.findings')) STORED,
    lane TEXT AS (json_extract(facts, '$.lane')) STORED,
    engine TEXT AS (json_extract(facts, '$.engine')) STORED,
    target TEXT AS (json_extract(facts, '$.target')) STORED,
    device TEXT AS (json_extract(facts, '$.device')) STORED,
    -- The sizes that were timed, as JSON.
    sizes TEXT AS (json_extract(facts, '$.sizes')) STORED,
    facts TEXT NOT NULL UNIQUE
);

CREATE TABLE candidates (
    number INTEGER PRIMARY KEY, -- In order of arrival.
    origin INTEGER NOT NULL REFERENCES origins,
    outcome INTEGER NOT NULL REFERENCES outcomes,
    created_at INTEGER NOT NULL, -- Never less than that of a lower number.
    round INTEGER NOT NULL,
    problem INTEGER, -- A hash of the task and its pinned sizes, or else of the prompt.
    score REAL,
    speedup REAL, -- This and median_ms are null for a time that must not be ranked.
    median_ms REAL,
    parent INTEGER REFERENCES candidates, -- What it tries to mend.
    result INTEGER REFERENCES results -- The current one.
);
CREATE INDEX candidates_by_outcome ON candidates (outcome, number, origin, round, score);
CREATE INDEX candidates_by_origin ON candidates (origin, number, outcome, round, score);
CREATE INDEX candidates_by_time ON candidates (created_at);
CREATE INDEX candidates_by_round ON candidates (round);
CREATE INDEX candidates_by_score ON candidates (score) WHERE score IS NOT NULL;
CREATE INDEX candidates_by_parent ON candidates (parent) WHERE parent IS NOT NULL;

CREATE TABLE records (
    number INTEGER PRIMARY KEY REFERENCES candidates,
    id TEXT NOT NULL UNIQUE,
    record_id TEXT,
    run TEXT,
    repair_of TEXT, -- As the record has it.
    prompt_sha256 TEXT,
    response_sha256 TEXT NOT NULL,
    labels TEXT NOT NULL, -- The members of a result that never change, as JSON.
    record TEXT NOT NULL,
    received BLOB -- Null when `record` is what was received.
);
CREATE INDEX records_by_record_id ON records (record_id, run) WHERE record_id IS NOT NULL;

-- Links of repair_of that a record still to come may take over.
CREATE TABLE open_links (
    number INTEGER PRIMARY KEY REFERENCES candidates,
    repair_of TEXT NOT NULL,
    run TEXT,
    batch TEXT -- When set, only a record of this batch may.
);
CREATE INDEX open_links_by_name ON open_links (repair_of, run);

-- A rerun adds a row.
CREATE TABLE results (
    result INTEGER PRIMARY KEY,
    number INTEGER NOT NULL REFERENCES candidates,
    finished_at INTEGER NOT NULL,
    verdict TEXT NOT NULL, -- JSON: stages, findings, scores, timing samples, hashes and provenance.
    source TEXT,
    ptx TEXT
);
CREATE INDEX results_by_number ON results (number);

-- The first 60 bits of each SHA-256 of each current result.
CREATE TABLE hashes (
    prefix INTEGER NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (prefix, number)
) WITHOUT ROWID;

-- The work to do. A row goes in the transaction that stores its result, so none is lost or stored twice.
CREATE TABLE jobs (
    job INTEGER PRIMARY KEY AUTOINCREMENT,
    number INTEGER NOT NULL UNIQUE REFERENCES candidates,
    urgent INTEGER NOT NULL,
    fingerprint TEXT -- Of a record that identical ones may share.
);
CREATE INDEX jobs_by_urgency ON jobs (urgent);
CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint) WHERE fingerprint IS NOT NULL;

CREATE TABLE batches (
    id TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('receiving', 'received', 'cancelled')),
    entry_count INTEGER NOT NULL DEFAULT 0, -- Lines read so far, good or bad.
    invalid_count INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE invalid_lines (
    batch TEXT NOT NULL REFERENCES batches,
    line INTEGER NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX invalid_lines_by_batch ON invalid_lines (batch);

CREATE TABLE idempotency_keys (
    key TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    id TEXT NOT NULL -- Of the candidate or the batch that the request made.
);
CREATE INDEX idempotency_keys_by_time ON idempotency_keys (created_at);

-- The tasks that users posted.
CREATE TABLE tasks (
    name TEXT PRIMARY KEY,
    definition TEXT NOT NULL
);

-- Tuning sweeps. The configurations that kassay tries are the candidates whose `run` is the sweep's name.
CREATE TABLE sweeps (
    name TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL,
    definition TEXT NOT NULL -- JSON: the task, the parameters and what else a resumed sweep must agree with.
);

-- The entries of imported Kernel Tuner caches. kassay never judged them, so they are no candidates.
CREATE TABLE imported_measurements (
    sweep TEXT NOT NULL REFERENCES sweeps,
    subject TEXT NOT NULL, -- The configuration and the sizes.
    measurement TEXT NOT NULL, -- JSON.
    UNIQUE (sweep, subject)
);

-- One row for each candidate, for people and reports.
CREATE VIEW summary AS
SELECT number, id, record_id, model, author, origins.run, batch, created_at, round, parent, status, task, tier,
       correct, unverified_reason, syntax, api, compile_execute, benchmark, findings, score, lane, engine, target,
       device, sizes, median_ms, speedup, result
FROM candidates JOIN origins USING (origin) JOIN outcomes USING (outcome) JOIN records USING (number);
