-- Candidate ?1 of the store, as a row of `entries`. Its verdict is parsed for hashes only when ?2 is true.
-- The last column says whether it was judged with macros from outside, and is false unless ?3 is true.
SELECT parent, problem, problems.name, target, iif(median_ms IS NULL, NULL, device || sizes),
       CASE WHEN tier IS NULL THEN NULL WHEN tier = 'gold' THEN 4 WHEN correct THEN 3
            WHEN tier = 'unverified' THEN 2 WHEN tier = 'repair' THEN 1 ELSE 0 END,
       score, median_ms, prompt_sha256, response_sha256,
       iif(?2, (SELECT json_extract(verdict, '$.sha256.source', '$.sha256.normalised_source')
                FROM results WHERE result = candidates.result), NULL),
       ?3 AND instr(record, '"defines"') AND json_type(record, '$.defines') = 'object'
FROM candidates JOIN outcomes USING (outcome) JOIN records USING (number) LEFT JOIN problems USING (problem)
WHERE number = ?1
