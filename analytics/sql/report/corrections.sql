-- The latest few corrections of each kind of author, no two alike.
WITH shown AS (
    SELECT action_id, corrected_by, original_output, output, reason
    FROM (
        SELECT DISTINCT ON (corrected_by, json_merge_patch(patch, '{"confidence": null}')) *
        FROM corrections
        WHERE status = 'applied' AND original_output IS NOT NULL AND patch::VARCHAR != '{}'
            AND day >= (SELECT max(day) - 2 FROM corrections WHERE status = 'applied')
        ORDER BY day DESC, confidence DESC, action_id
    )
    QUALIFY row_number() OVER (PARTITION BY corrected_by ORDER BY day DESC, confidence DESC, action_id)
        <= if(corrected_by = 'auditor', 3, 1)
)
SELECT action_id, corrected_by, input, original_output AS before, shown.output AS after, reason
FROM shown JOIN actions USING (action_id)
ORDER BY corrected_by, action_id
