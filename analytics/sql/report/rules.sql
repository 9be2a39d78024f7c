-- Each rule that fired: mistakes before mere reasons to look, then the gravest, then the commonest.
SELECT
    rule, mistake,
    ['low', 'medium', 'high', 'critical'][max(list_position(['low', 'medium', 'high', 'critical'], severity))]
        AS worst,
    count(*) AS flags, count(DISTINCT action_id) AS actions, count(DISTINCT session_id) AS sessions
FROM flags WHERE NOT overturned
GROUP BY rule, mistake
ORDER BY mistake DESC, list_position(['low', 'medium', 'high', 'critical'], worst) DESC, actions DESC, rule
