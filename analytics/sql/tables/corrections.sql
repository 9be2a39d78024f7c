-- Every correction, with what the action said before and after it. Of an action's corrections one applies:
-- a person's before an auditor's before the stream's, and then the latest.
WITH made AS (
    SELECT *, id IN (SELECT undoes FROM raw.correction WHERE undoes IS NOT NULL) AS undone
    FROM raw.correction SEMI JOIN touched USING (action_id)
    WHERE undoes IS NULL AND log_seq >= getvariable('since_seq')
), ranked AS (
    SELECT *, row_number() OVER (
        PARTITION BY action_id
        ORDER BY undone, list_position(['human', 'auditor', 'stream'], corrected_by), log_seq DESC
    ) AS place
    FROM made
)
SELECT
    c.action_id,
    c.corrected_by,
    -- Twice, because DuckDB copies a new object in with its nulls, which RFC 7386 drops.
    if(c.output IS NULL, a.output, json_merge_patch(coalesce(a.output, '{}'), c.output, c.output))
        AS output,  -- The action's whole output with this correction.
    c.confidence,
    c.reason,
    CASE WHEN undone THEN 'undone' WHEN place = 1 THEN 'applied' ELSE 'superseded' END
        AS status,  -- `applied`, `superseded` by another correction, or `undone`.
    status = 'applied' AND coalesce(c.output::VARCHAR NOT IN ('{}', coalesce(a.output::VARCHAR, '')), false)
        AS corrects,  -- Whether it applies and changes the answer. One that restores the agent's does not.
    a.output AS original_output,  -- The output that the agent reported; null until the action arrives.
    a.confidence AS original_confidence,  -- The confidence that the agent reported.
    c.output AS patch,  -- What changes, as a JSON merge patch.
    c.author,
    c.agent,
    c."time" AS "timestamp",  -- When the correction was made.
    coalesce(a.local_day, c.local_day) AS day,  -- The day of its action.
    c.id AS correction_id  -- Names the correction.
FROM ranked AS c LEFT JOIN (FROM raw.action WHERE log_seq >= getvariable('since_seq')) AS a USING (action_id)
