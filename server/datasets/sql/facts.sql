-- What datasets and reports say of candidate ?1, without parsing its verdict.
SELECT json_object(
    'number', number, 'id', id, 'record_id', record_id, 'model', model, 'author', author, 'run', run,
    'created_at', strftime('%Y-%m-%dT%H:%M:%fZ', created_at / 1000.0, 'unixepoch'), 'round', round,
    'task', task, 'tier', tier, 'correct', json(CASE correct WHEN 1 THEN 'true' WHEN 0 THEN 'false' END),
    'unverified_reason', unverified_reason, 'findings', trim(findings), 'total_score', score, 'engine', engine,
    'lane', lane, 'target', target, 'device', device, 'timed_sizes', sizes, 'median_us', 1000 * median_ms, 'speedup', speedup
)
FROM summary WHERE number = ?1
