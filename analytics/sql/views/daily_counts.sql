-- Every daily sum in long form, flags by rule among them. It reaches back a year, past the detail.
SELECT
    day,
    agent,  -- The agent that acted.
    metric,  -- What is summed: `flags`, or what daily_metrics is made from.
    rule,  -- For `flags`, the rule that fired.
    round(sum(value), 6) AS value  -- The sum.
FROM (
    SELECT * FROM raw.detail_counts
    UNION ALL
    SELECT day, agent, unnest(counts, recursive := true)
    FROM raw.daily_aggregate WHERE cause IN (SELECT id FROM raw.pruning UNION ALL SELECT id FROM raw.erasure)
)
GROUP BY day, agent, metric, rule
