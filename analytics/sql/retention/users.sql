-- The users who are named in each session that a prune to $horizon takes actions from.
SELECT DISTINCT agent, session_id, user_id
FROM (
    SELECT agent, session_id, unnest([user_id, if(action_type = 'memory_write', input ->> 'user', NULL)]) AS user_id
    FROM raw.action WHERE session_id NOT NULL
)
SEMI JOIN (SELECT agent, session_id FROM raw.action WHERE log_time < $horizon) USING (agent, session_id)
WHERE user_id NOT NULL
