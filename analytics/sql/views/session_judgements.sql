-- The judgement that stands for each session that has stopped.
SELECT
    session_id, agent, status, last_action_id, actions, findings, not_evaluated, origin,
    "time" AS "timestamp",  -- When its last action happened.
    local_day AS day
FROM raw.session_judgement
QUALIFY row_number() OVER (PARTITION BY agent, session_id ORDER BY log_seq DESC) = 1
