-- What users said about actions.
SELECT
    action_id, correct, expected, comment, user_id, agent, session_id,
    "time" AS "timestamp", local_day AS day, origin
FROM raw.feedback
