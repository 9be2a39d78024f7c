-- The latest few corrections of each kind of author.
WITH shown AS (
    SELECT action_id, corrected_by, original_output, output, reason, "timestamp"
    FROM corrections
    WHERE status = 'applied' AND original_output IS NOT NULL AND patch::VARCHAR != '{}'
    QUALIFY row_number() OVER (PARTITION BY corrected_by ORDER BY day DESC, confidence DESC, action_id)
        <= if(corrected_by = 'auditor', 3, 1)
)
SELECT action_id, corrected_by, input, original_output AS before, shown.output AS after, reason
FROM shown JOIN actions USING (action_id)
ORDER BY corrected_by, action_id
