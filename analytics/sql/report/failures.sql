-- What failed most often, and how many kinds of failure there are in all.
SELECT
    coalesce(tool, action_type) AS tool, {cause} AS why,
    count(*) AS times, count(DISTINCT session_id) AS sessions, max(action_id) AS action_id,
    count(*) OVER () AS kinds
FROM actions WHERE error IS NOT NULL
GROUP BY 1, 2
ORDER BY times DESC, sessions DESC, 1, 2
LIMIT 8
