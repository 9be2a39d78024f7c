-- Each rule that fired: mistakes before mere reasons to look, then the gravest, then the commonest.
SELECT
    rule, mistake,
    ['low', 'medium', 'high', 'critical'][max(list_position(['low', 'medium', 'high', 'critical'], severity))]
        AS worst,
    count(*) AS flags, count(DISTINCT action_id) AS actions, count(DISTINCT (agent, session_id)) FILTER (session_id NOT NULL) AS sessions
FROM session_flags
GROUP BY rule, mistake
ORDER BY mistake DESC, list_position(['low', 'medium', 'high', 'critical'], worst) DESC, actions DESC, rule
