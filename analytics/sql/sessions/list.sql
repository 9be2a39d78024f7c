-- Sessions, each with what orders it and what is to be said of it.
, weighed AS (
    SELECT agent, session_id, sum(3 ** list_position(['low', 'medium', 'high', 'critical'], severity)) AS gravity
    FROM session_findings GROUP BY ALL
), mistaken AS (
    SELECT
        agent, session_id, count(DISTINCT action_id) AS mistakes,
        arg_max({{'rule': rule, 'message': message, 'action_id': action_id}},
            (list_position(['low', 'medium', 'high', 'critical'], severity), "timestamp", action_id, rule)) AS gravest_mistake
    FROM session_flags WHERE mistake GROUP BY ALL
)
SELECT
    session_id, agent, ended_badly, success, comment, status, coalesce(judged.findings, []) AS findings,
    coalesce(sessions.not_evaluated, []) AS not_evaluated, coalesce(mistakes, 0) AS mistakes, gravest_mistake,
    actions, errors, started, ended, cost_usd, cost_is_estimate, version, model, user_id, {example} AS example,
    count(*) OVER () AS total
FROM sessions
LEFT JOIN (SELECT agent, session_id, findings FROM session_judgements) AS judged USING (agent, session_id)
LEFT JOIN (SELECT agent, session_id, comment FROM outcomes) USING (agent, session_id)
LEFT JOIN weighed USING (agent, session_id)
LEFT JOIN mistaken USING (agent, session_id)
{join}
WHERE {where}
ORDER BY {order}, session_id, agent
LIMIT $size OFFSET $offset
