-- The sessions' counts and costs: in all, and for each value of each of some columns.
SELECT
    {names}, {counts},
    list_aggregate(flatten(list(findings) FILTER (findings != [])), 'histogram') AS findings,
    count(*) FILTER (status = 'ended') AS judged,
    list_aggregate(flatten(list([each.rule FOR each IN not_evaluated]) FILTER (not_evaluated != [])), 'histogram') AS not_evaluated,
    sum(cost_usd) AS cost_usd, sum(cost_usd) FILTER (ended_badly) AS cost_of_bad_usd,
    avg(actions) AS mean_actions, stddev_samp(actions) AS actions_deviation,
    stddev_samp(cost_usd) AS cost_deviation, coalesce(bool_or(cost_is_estimate), false) AS cost_is_estimate
FROM sessions WHERE {where} GROUP BY GROUPING SETS ({sets})
QUALIFY row_number() OVER (PARTITION BY "column" ORDER BY if("column" = 'day', value, '') DESC, "all" DESC, value) <= $most
ORDER BY "column", if("column" = 'day', value, ''), "all" DESC, value
