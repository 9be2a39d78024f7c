-- Every daily sum in long form, flags by rule among them. It reaches back a year, past the detail.
SELECT day, agent, metric, rule, round(sum(value), 6) AS value
FROM (
    SELECT * FROM raw.detail_counts
    UNION ALL
    SELECT day, agent, unnest(counts, recursive := true)
    FROM raw.daily_aggregate WHERE cause IN (SELECT id FROM raw.pruning)
)
GROUP BY day, agent, metric, rule
