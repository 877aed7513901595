-- A repair follows a response that was judged and fell short. When ?1 is true it must also do better.
UPDATE entries SET dropped = 'not_a_repair'
WHERE dropped IS NULL AND NOT EXISTS (
    SELECT 1 FROM entries AS broken
    WHERE broken.number = entries.parent AND broken.merit IN (0, 1, 3) AND (NOT ?1 OR entries.merit > broken.merit)
)
