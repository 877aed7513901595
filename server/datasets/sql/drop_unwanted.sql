-- Drops what matches an evaluation set, the duplicates of a matching source, and all that mends either.
WITH RECURSIVE
matching_code AS (
    SELECT normalised FROM entries WHERE response IN unwanted OR exact IN unwanted OR normalised IN unwanted
),
tainted (number) AS (
    SELECT number FROM entries WHERE task IN unwanted OR prompt IN unwanted OR normalised IN matching_code
    UNION
    SELECT entries.number FROM tainted JOIN entries ON entries.parent = tainted.number
)
UPDATE entries SET dropped = 'excluded' WHERE dropped IS NULL AND number IN tainted
