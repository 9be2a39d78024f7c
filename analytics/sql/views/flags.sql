-- One row each time a rule fired on an action.
SELECT
    action_id, rule, severity, message, confidence, subject, guidance, agent, session_id,
    rule NOT IN (SELECT rule FROM raw.rules WHERE NOT mistake) AS mistake,  -- Whether the rule names what was done wrong, and not just a reason to look.
    "time" AS "timestamp", local_day AS day, origin,
    id AS flag_id  -- Names the flag.
FROM raw.flag
