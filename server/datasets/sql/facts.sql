-- What datasets and reports say of candidate ?1.
SELECT json_object(
    'number', number, 'id', id, 'record_id', record_id, 'model', model, 'author', author, 'run', run, 'step', step,
    'created_at', strftime('%Y-%m-%dT%H:%M:%fZ', created_at / 1000.0, 'unixepoch'), 'round', round, 'parent', parent,
    'task', task, 'problem', problem, 'tier', tier,
    'correct', json(CASE correct WHEN 1 THEN 'true' WHEN 0 THEN 'false' END),
    'unverified_reason', unverified_reason, 'findings', trim(findings), 'total_score', score, 'reward', reward,
    'replaced_share', replaced_share, 'engine', engine, 'lane', lane, 'target', target, 'device', device,
    'timed_sizes', sizes, 'median_us', 1000 * median_ms, 'speedup', speedup,
    'provisional_correct', json(CASE provisional_correct WHEN 1 THEN 'true' WHEN 0 THEN 'false' END),
    'provisional_tier', json_extract(verdict, '$.provisional.tier'),
    'provisional_reward', json_extract(verdict, '$.provisional.reward'),
    'feedback', json_extract(verdict, '$.feedback'), 'entry', json_extract(verdict, '$.entry.kind')
)
FROM (SELECT *, (SELECT verdict FROM results WHERE result = summary.result) AS verdict FROM summary WHERE number = ?1)
