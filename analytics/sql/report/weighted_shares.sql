-- The measures that rest on people's labels of answers and memories. A spot check stands for all the actions
-- that it was drawn from. So n is the effective size, and no more than the labels that no flag asked for.
WITH labelled AS (
    SELECT
        action_type, output, correct, expected, coalesce(1 / chance, 1) AS weight,
        chance IS NOT NULL OR action_id NOT IN (SELECT action_id FROM raw.review) AS unprompted,
        outcome = 'failed' AS caught, outcome != 'not_evaluated' AS evaluated,
        try_cast(output ->> 'resolved_date' AS DATE) AS stated_date,
        if(json_exists(expected, 'resolved_date'), try_cast(expected ->> 'resolved_date' AS DATE), stated_date)
            AS right_date
    FROM labels JOIN actions USING (action_id)
        JOIN (SELECT action_id, outcome FROM raw.verified) USING (action_id)
), memories AS (
    -- "Wrong", with no right values, doesn't say which part is.
    FROM labelled WHERE action_type = 'memory_write' AND (correct OR expected IS NOT NULL)
), trials AS (
    SELECT 'hallucinations_caught' AS name, caught AS hit, weight, unprompted FROM labelled WHERE NOT correct
    UNION ALL
    SELECT 'false_alarms', caught, weight, unprompted FROM labelled WHERE correct AND evaluated
    UNION ALL
    SELECT 'dates_right', stated_date IS NOT DISTINCT FROM right_date, weight, unprompted
    FROM memories WHERE coalesce(stated_date, right_date) IS NOT NULL
    UNION ALL
    SELECT 'dates_within_a_day', coalesce(abs(stated_date - right_date) <= 1, false), weight, unprompted
    FROM memories WHERE coalesce(stated_date, right_date) IS NOT NULL
    UNION ALL
    SELECT 'entities_right', coalesce((expected -> 'entities') = (output -> 'entities'), (expected -> 'entities') IS NULL),
        weight, unprompted
    FROM memories
)
SELECT name, sum(weight * hit::INT) / sum(weight) AS share,
    least(round(sum(weight) ** 2 / sum(weight ** 2)), count_if(unprompted))::BIGINT AS n
FROM trials
GROUP BY name
