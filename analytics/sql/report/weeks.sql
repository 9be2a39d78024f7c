-- Mistakes in each of the last four weeks, counted back from the last day that has actions.
WITH days AS (
    SELECT day, sum(value) AS actions FROM raw.detail_counts
    WHERE metric = 'actions' AND day <= (SELECT published_at::DATE FROM raw.projection)
    GROUP BY day
), made AS (
    SELECT day, count(DISTINCT action_id) AS mistakes, count(DISTINCT action_id) FILTER (repeated) AS repeats
    FROM mistakes GROUP BY day
)
SELECT
    ((SELECT max(day) FROM days) - day) // 7 AS weeks_ago, min(day) AS first_day, max(day) AS last_day,
    sum(actions)::BIGINT AS actions,
    coalesce(sum(mistakes), 0) AS mistakes, coalesce(sum(repeats), 0) AS repeats
FROM days LEFT JOIN made USING (day)
WHERE day > (SELECT max(day) FROM days) - 28
GROUP BY 1
ORDER BY first_day
