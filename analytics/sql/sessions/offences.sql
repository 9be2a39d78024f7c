-- Each session in which one of some rules fired, or each such action that has no session, with its first sentence.
SELECT rule, agent, session_id, arg_min(action_id, "timestamp") AS action_id, arg_min(message, "timestamp") AS message
FROM (
    SELECT rule, agent, session_id, action_id, message, "timestamp"
    FROM session_flags SEMI JOIN (SELECT action_id FROM actions WHERE {side}) USING (action_id)
    UNION ALL
    SELECT rule, agent, session_id, evidence[1], message, "timestamp"
    FROM session_findings SEMI JOIN (SELECT agent, session_id FROM sessions WHERE {side}) USING (agent, session_id)
)
WHERE list_contains($rules, rule)
GROUP BY rule, agent, session_id, coalesce(session_id, action_id)
ORDER BY rule, agent, session_id, action_id
