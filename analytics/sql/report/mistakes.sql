-- The three commonest causes under each rule, with the latest case of each.
SELECT
    rule, coalesce(subject, message) AS cause, count(DISTINCT action_id) AS times,
    arg_max(message, ("timestamp", flag_id)) AS message, arg_max(action_id, ("timestamp", flag_id)) AS action_id
FROM mistakes
GROUP BY rule, cause
QUALIFY row_number() OVER (PARTITION BY rule ORDER BY times DESC, max("timestamp") DESC, max(flag_id)) <= 3
ORDER BY max(list_position(['low', 'medium', 'high', 'critical'], severity)) DESC, rule, times DESC, max(flag_id)
