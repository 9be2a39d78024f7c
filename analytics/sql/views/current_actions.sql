-- One row for each action, after the correction that applies to it.
SELECT
    a.* REPLACE (
        CASE WHEN c.action_id IS NULL THEN a.output ELSE c.output END AS output,  -- The output as it stands now.
        coalesce(stated_confidence(c.patch), c.confidence, a.confidence)
            AS confidence  -- The correction's confidence if there is one, else the agent's.
    ),
    c.corrected_by,  -- `stream`, `auditor` or `human`; null when no correction applies. `human` may have restored the agent's answer.
    c.reason AS correction_reason  -- Why it was corrected.
FROM actions AS a LEFT JOIN (SELECT * FROM corrections WHERE status = 'applied') AS c USING (action_id)
