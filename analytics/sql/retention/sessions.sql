-- The summary of each session and day, over the actions that a prune to $horizon removes.
WITH fired AS (SELECT action_id, list(DISTINCT rule) AS rules FROM raw.flag GROUP BY action_id)
SELECT
    local_day AS day, agent, session_id,
    min("time") AS started_at, max("time") AS ended_at,
    count(*) AS actions, count(error) AS errors,
    count_if(action_id IN (
        SELECT action_id FROM corrections WHERE corrects
    )) AS corrected,
    list_sort(list_distinct(flatten(list(coalesce(rules, []))))) AS rules,
    try_cast(sum(list_sum([usage.input_tokens, usage.cached_tokens, usage.output_tokens])) AS BIGINT) AS tokens,
    if(isfinite(sum(usage.cost_usd)), sum(usage.cost_usd), NULL) AS cost_usd
FROM raw.action LEFT JOIN fired USING (action_id)
WHERE log_time >= (SELECT coalesce(max(horizon), '-infinity') FROM raw.pruning) AND log_time < $horizon
GROUP BY local_day, agent, session_id
ORDER BY day, agent, session_id
