-- For each agent and rule: of the sessions with an outcome, those in which it fired, and all.
, labelled AS MATERIALIZED (SELECT agent, session_id, success FROM sessions WHERE success NOT NULL)
SELECT agent, rule, count(*) AS sessions, count(*) FILTER (NOT success) AS failed, all_sessions, all_failed
FROM fired JOIN labelled USING (agent, session_id) JOIN (
    SELECT agent, count(*) AS all_sessions, count(*) FILTER (NOT success) AS all_failed FROM labelled GROUP BY agent
) USING (agent)
WHERE rule != 'not_evaluated'
GROUP BY ALL
