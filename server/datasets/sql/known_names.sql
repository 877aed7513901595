-- What the stored results call their problems, and what their records did.
SELECT name FROM problems WHERE name IS NOT NULL
UNION
SELECT value FROM records CROSS JOIN json_each(iif(json_valid(record), record, '{}'))
WHERE key IN ('problem_name', 'name') AND type = 'text'
