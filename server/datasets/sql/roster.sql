-- The scratch database of roster.h. Hashes are cut to their first 60 bits.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA temp_store = FILE;
PRAGMA cache_size = -2048;
BEGIN;

CREATE TABLE entries (
    number INTEGER PRIMARY KEY,
    dropped TEXT, -- Why it is not in the dataset, or null.
    parent INTEGER,
    problem INTEGER, -- A row of the store's `problems`.
    name TEXT, -- That problem's.
    target TEXT,
    timing TEXT, -- The device and the sizes. Times compare only where this is equal.
    merit INTEGER, -- 0 reject, 1 wrong, 2 unverified, 3 correct, 4 gold. Null without a verdict.
    score REAL,
    median_ms REAL,
    prompt INTEGER,
    response INTEGER,
    exact INTEGER, -- Of the source. This and the next are the response's when there is no source.
    normalised INTEGER,
    is_test INTEGER NOT NULL DEFAULT 0
);

-- What an evaluation set holds: the names of problems, and hashes.
CREATE TABLE unwanted (value PRIMARY KEY) WITHOUT ROWID;

-- The entries whose own records match that set.
CREATE TABLE unwanted_entries (number INTEGER PRIMARY KEY);

-- The rows of a dataset. `other` is the broken or the rejected response.
CREATE TABLE picks (number INTEGER NOT NULL, other INTEGER, reason TEXT, is_test INTEGER NOT NULL);
