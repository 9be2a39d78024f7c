-- Each side of a comparison: its counts, and the mean and spread of what an action costs.
SELECT
    {group} AS name, count(*) AS actions, count(error) AS failed,
    count(action_confidence) AS processed,
    count(action_confidence) FILTER (action_id IN (SELECT action_id FROM flags)) AS flagged,
    count(action_confidence) FILTER (action_id IN (SELECT action_id FROM mistakes)) AS with_mistakes,
    count_if(action_id IN (
        SELECT action_id FROM corrections WHERE corrects
    )) AS corrected,
    [avg(duration_ms), stddev_samp(duration_ms), count(duration_ms)] AS duration_ms,
    [avg(tokens), stddev_samp(tokens), count(tokens)] AS tokens,
    [avg(cost_usd), stddev_samp(cost_usd), count(cost_usd)] AS cost_usd
FROM (SELECT *, list_sum([input_tokens, cached_tokens, output_tokens])::DOUBLE AS tokens FROM actions)
WHERE phase = 'completed'
GROUP BY 1
ORDER BY actions DESC, 1
