-- The measures that rest on people's labels of answers and memories. A spot check stands for all the actions
-- that it was drawn from. So n is the effective size, and no more than the labels that no flag asked for.
WITH labelled AS (
    SELECT
        action_id, action_type, output, correct, expected, coalesce(1 / chance, 1) AS weight,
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
), entities AS (
    -- Each entity that the agent stated or that people gave, and whether both did. Order and case don't count.
    SELECT action_id, type, count(DISTINCT side) = 2 AS kept
    FROM (
        SELECT action_id, side, left(regexp_replace(lower(entity ->> 'type'), '[^\pL\pN]+', '_', 'g'), 40) AS type,
            lower(coalesce(entity ->> 'value', entity ->> '$')) AS value,
            lower(coalesce(entity ->> 'resolved_value', entity ->> 'value')) AS resolved
        FROM (
            SELECT action_id, 'stated' AS side, unnest(output -> '$.entities[*]') AS entity FROM memories
            UNION ALL
            SELECT action_id, 'right', unnest(if(json_exists(expected, 'entities'), expected, output) -> '$.entities[*]')
            FROM memories
        )
    )
    GROUP BY action_id, type, value, resolved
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
    SELECT 'entities_right', action_id NOT IN (SELECT action_id FROM entities WHERE NOT kept), weight, unprompted
    FROM memories
    UNION ALL
    SELECT 'entities_right:' || type, bool_and(kept), weight, unprompted
    FROM memories JOIN entities USING (action_id) WHERE type != ''
    GROUP BY action_id, type, weight, unprompted
)
SELECT name, sum(weight * hit::INT) / sum(weight) AS share,
    least(round(sum(weight) ** 2 / sum(weight ** 2)), count_if(unprompted))::BIGINT AS n
FROM trials
GROUP BY name
