-- Stated confidence against people's labels, in five bins: the agent's, then each judge's.
WITH stated AS (
    SELECT 'agent' AS who, confidence, correct AS was_right FROM actions JOIN labels USING (action_id)
    UNION ALL
    SELECT judge, confidence, CASE
        WHEN outcome = 'agree' THEN correct
        WHEN correct THEN false
        ELSE coalesce(json_contains(output, json_merge_patch(expected, '{"confidence": null}')), true)
    END
    FROM raw.verdict JOIN labels USING (action_id)
    WHERE outcome IN ('agree', 'disagree')
    QUALIFY attempt = max(attempt) OVER (PARTITION BY action_id, tier)
)
SELECT who, avg(confidence) AS stated, count_if(was_right) AS hits, count(*) AS n
FROM stated
WHERE confidence IS NOT NULL
GROUP BY who, least(floor(confidence * 5), 4)
HAVING n >= 5
ORDER BY who != 'agent', who, stated
