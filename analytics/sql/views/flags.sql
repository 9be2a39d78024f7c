-- One row each time a rule fired on an action.
SELECT
    action_id, rule, severity, message, confidence, subject, guidance, agent, session_id,
    "time" AS "timestamp", local_day AS day, origin,
    id AS flag_id  -- Names the flag.
FROM raw.flag
