-- Each result that candidate ?1 has had, or one row without any, beside its record.
SELECT id, record, received, prompt_sha256, response_sha256, source, ptx, verdict IS NOT NULL,
       iif(json_valid(verdict), json_extract(verdict, '$.sha256'), NULL)
FROM records LEFT JOIN results USING (number) WHERE number = ?1
