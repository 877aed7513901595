-- Drops what matches an evaluation set, the duplicates of a matching source, and all that mends either.
WITH RECURSIVE
matching_code AS (
    SELECT normalised FROM entries WHERE response IN unwanted OR exact IN unwanted OR normalised IN unwanted
),
-- A PyTorch problem is one problem under any prompt. A task is more than the PyTorch problem it was taken for.
matching_problems AS (
    SELECT name FROM entries WHERE number IN unwanted_entries AND name LIKE 'pytorch:%'
),
tainted (number) AS (
    SELECT number FROM entries
    WHERE name IN unwanted OR prompt IN unwanted OR normalised IN matching_code OR number IN unwanted_entries
       OR name IN matching_problems
    UNION
    SELECT entries.number FROM tainted JOIN entries ON entries.parent = tainted.number
)
UPDATE entries SET dropped = 'excluded' WHERE dropped IS NULL AND number IN tainted
