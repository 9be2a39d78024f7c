-- The actions appended before $due that the worker or the audit has yet to finish with.
WITH runs AS (
    SELECT day, log_time, waiting FROM raw.audit_run
    QUALIFY row_number() OVER (PARTITION BY day ORDER BY "time" DESC, log_seq DESC) = 1
)
SELECT count(*) AS actions, min(a.log_time) AS since
FROM raw.action AS a LEFT JOIN runs ON runs.day = a.local_day
WHERE a.log_time >= (SELECT coalesce(max(horizon), '-infinity') FROM raw.pruning) AND a.log_time < $due
    AND a.phase = 'completed'
    AND a."time" < $now  -- the audit may never reach a day that a wrong clock put in the far future
    AND (a.action_confidence IS NULL OR runs.day IS NULL OR runs.log_time < a.log_time OR runs.waiting > 0)
