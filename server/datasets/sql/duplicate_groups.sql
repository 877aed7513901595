-- The first ?1 members of each group of duplicates, with the largest group first.
SELECT number, place, size
FROM places JOIN (SELECT best, count(*) AS size FROM places GROUP BY best HAVING size > 1) USING (best)
WHERE place <= ?1
ORDER BY size DESC, best, place
