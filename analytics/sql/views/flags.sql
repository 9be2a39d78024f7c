-- One row each time a rule fired on an action.
SELECT
    action_id, rule, severity, message, confidence, subject, guidance, agent, session_id,
    rule NOT IN (SELECT rule FROM raw.rules WHERE NOT mistake) AS mistake,  -- Whether the rule names what was done wrong, and not just a reason to look.
    -- As `Dossier.was_right`: the later of a rating and "the agent was right" holds.
    CASE WHEN cleared IS NOT NULL AND (rated IS NULL OR cleared > rated) THEN true ELSE NOT coalesce(was_right, true) END
        AS overturned,  -- Whether a person called the finding wrong, or the agent right.
    "time" AS "timestamp", local_day AS day, origin,
    id AS flag_id  -- Names the flag.
FROM raw.flag
    LEFT JOIN (
        SELECT action_id, rule, arg_max("right", ("time", log_seq)) AS was_right, max(("time", log_seq)) AS rated
        FROM raw.rating WHERE "right" IS NOT NULL GROUP BY ALL
    ) USING (action_id, rule)
    LEFT JOIN (
        SELECT action_id, max(("time", log_seq)) AS cleared
        FROM raw.resolution SEMI JOIN (FROM resolutions WHERE correct AND NOT undone) USING (action_id) GROUP BY ALL
    ) USING (action_id)
