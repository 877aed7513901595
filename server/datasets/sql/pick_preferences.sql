-- Pairs of responses to one prompt, for one target, on one side of the split. Repairs must also mend the same
-- response. A response is in at most one pair of each kind, so the pairs grow only as fast as the responses.
WITH
judged AS (
    SELECT number, is_test, merit > 2 AS is_correct, merit, score, timing, median_ms, normalised,
           json_array(problem, prompt, parent, target, is_test) AS question
    FROM entries WHERE dropped IS NULL AND merit != 2
),
-- The best correct response meets the nearest miss, the second the second, and so on.
by_merit AS (
    SELECT *, row_number() OVER (PARTITION BY question, is_correct ORDER BY merit DESC, score DESC, number) AS place
    FROM judged
),
-- The fastest meets the slowest, and so on inwards.
by_time AS (
    SELECT *, row_number() OVER (PARTITION BY question, timing ORDER BY median_ms, number) AS from_fastest,
              row_number() OVER (PARTITION BY question, timing ORDER BY median_ms DESC, number DESC) AS from_slowest
    FROM judged WHERE median_ms IS NOT NULL
)
INSERT INTO picks
SELECT max(iif(is_correct, number, 0)), max(iif(is_correct, 0, number)), 'correct', is_test
FROM by_merit
GROUP BY question, place HAVING min(normalised) != max(normalised)
UNION ALL
SELECT max(iif(from_fastest < from_slowest, number, 0)), max(iif(from_fastest < from_slowest, 0, number)), 'faster',
       is_test
FROM by_time
GROUP BY question, timing, min(from_fastest, from_slowest)
HAVING min(normalised) != max(normalised) AND max(median_ms) >= 1.2 * min(median_ms)
ORDER BY 1, 2
