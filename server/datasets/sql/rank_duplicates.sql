-- Places each kept entry among its duplicates, best first. ?1 is true for normalised duplicates. When ?2 is
-- true, the responses that they mend must be duplicates as well.
CREATE TABLE places AS
SELECT own.number, row_number() OVER by_merit AS place, first_value(own.number) OVER by_merit AS best
FROM entries AS own LEFT JOIN entries AS broken ON ?2 AND broken.number = own.parent
WHERE own.dropped IS NULL
WINDOW by_merit AS (
    PARTITION BY coalesce(own.name, own.problem), iif(?1, own.normalised, own.exact), iif(?1, broken.normalised, broken.exact)
    ORDER BY own.merit DESC, own.score DESC, own.number
)
