-- Each rule's record: what it objected to, and how those sessions went.
WITH found AS (
    SELECT rule, subject, agent, session_id, overturned, "timestamp" FROM flags
    UNION ALL SELECT rule, subject, agent, session_id, false, "timestamp" FROM session_findings
    UNION ALL SELECT 'not_evaluated', unjudged.rule, agent, session_id, false, "timestamp"
    FROM (SELECT *, unnest(not_evaluated) AS unjudged FROM session_judgements)
), named AS (
    SELECT *, rule != 'not_evaluated' AS objects, if(objects, rule, subject) AS policy,
        coalesce('not_evaluated' IN (rule, subject), false) AS is_unanswered
    FROM found LEFT JOIN (SELECT agent, session_id, success FROM outcomes) USING (agent, session_id)
)
SELECT
    policy, count_if(objects) AS objections, count_if(is_unanswered) AS not_evaluated,
    count_if(objects AND overturned) AS overturned,
    count(DISTINCT (agent, session_id)) FILTER (objects AND NOT success) AS failed,
    count(DISTINCT (agent, session_id)) FILTER (objects AND success) AS passed,
    count(DISTINCT (agent, session_id)) FILTER (objects AND success IS NULL) AS no_outcome,
    max("timestamp") FILTER (objects) AS latest
FROM named WHERE list_contains($names, policy) GROUP BY policy
