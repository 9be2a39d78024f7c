-- For each completed action, the machine's own chance that it is right: as reported, and after the audit.
-- No person's word enters, since the spot checks must be free to show how far off these are.
WITH judged AS (
    SELECT action_id, arg_max(
        if(outcome = 'agree', coalesce(confidence, 0.8), 1 - coalesce(confidence, 0.8)), tier * 1000 + attempt
    ) AS chance_right
    FROM raw.verdict WHERE outcome IN ('agree', 'disagree') GROUP BY action_id
), audited AS (
    SELECT action_id, arg_max(output, "timestamp") AS audited_output, arg_max(confidence, "timestamp") AS audited_confidence
    FROM corrections WHERE corrected_by = 'auditor' AND status != 'undone' GROUP BY action_id
)
SELECT
    action_id, {group} AS name, audited_output, confidence,
    coalesce(chance_right, confidence, 0.8) AS predicted_before,
    coalesce(audited_confidence, chance_right, confidence, 0.8) AS predicted_after
FROM actions LEFT JOIN judged USING (action_id) LEFT JOIN audited USING (action_id)
WHERE phase = 'completed' OR action_id IN (SELECT action_id FROM labels)
