-- A few recent corrections of each kind of author, the surest first, no two alike.
WITH changes AS NOT MATERIALIZED (
    FROM corrections WHERE corrects AND original_output IS NOT NULL
), recent AS (
    SELECT *, row_number() OVER (ORDER BY day DESC, confidence DESC, judged DESC NULLS LAST, action_id) AS place
    FROM changes
        JOIN (SELECT corrected_by, max(day) AS last_day FROM changes GROUP BY ALL) USING (corrected_by)
        LEFT JOIN (
            SELECT action_id, max(confidence) AS judged FROM raw.verdict WHERE outcome = 'disagree' GROUP BY ALL
        ) USING (action_id)
    WHERE day >= last_day - 2
), shown AS (
    SELECT action_id, corrected_by, original_output, output, reason
    FROM (SELECT DISTINCT ON (corrected_by, json_merge_patch(patch, '{"confidence": null}')) * FROM recent ORDER BY place)
    QUALIFY row_number() OVER (PARTITION BY corrected_by ORDER BY place) <= if(corrected_by = 'auditor', 3, 1)
)
SELECT action_id, corrected_by, original_output AS before, output AS after, reason
FROM shown
ORDER BY corrected_by, action_id
