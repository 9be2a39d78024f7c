-- Run after each batch, while raw.projection still holds the position before it.

-- One row an action: its first completed event, else its first proposed one.
DELETE FROM raw.action WHERE log_seq IN (
    WITH repeated AS (
        SELECT action_id FROM raw.action
        WHERE action_id IN (SELECT action_id FROM raw.action WHERE log_seq > (SELECT log_seq FROM raw.projection))
        GROUP BY action_id HAVING count(*) > 1
    )
    SELECT log_seq FROM raw.action SEMI JOIN repeated USING (action_id)
    QUALIFY row_number() OVER (PARTITION BY action_id ORDER BY phase = 'completed' DESC, log_seq) > 1
);

-- Either an action or its assessment may come first.
UPDATE raw.action SET action_confidence = assessment.action_confidence
FROM raw.assessment
WHERE assessment.action_id = action.action_id AND assessment.log_seq > (SELECT log_seq FROM raw.projection);

UPDATE raw.action SET action_confidence = assessment.action_confidence
FROM raw.assessment
WHERE assessment.action_id = action.action_id
    AND action.action_confidence IS NULL AND action.log_seq > (SELECT log_seq FROM raw.projection);
