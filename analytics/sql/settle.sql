-- Every event of the touched actions has a log_seq of at least since_seq, so older blocks are never read.

-- One row an action: its first completed event, else its first proposed one.
DELETE FROM raw.action WHERE log_seq >= getvariable('since_seq') AND log_seq IN (
    WITH recent AS NOT MATERIALIZED (
        SELECT action_id, phase, log_seq FROM raw.action WHERE log_seq >= getvariable('since_seq')
    )
    SELECT log_seq FROM recent
    WHERE action_id IN (SELECT action_id FROM recent GROUP BY action_id HAVING count(*) > 1)
    QUALIFY row_number() OVER (PARTITION BY action_id ORDER BY phase = 'completed' DESC, log_seq) > 1
);

-- Either an action or its assessment may come first.
UPDATE raw.action SET action_confidence = assessment.action_confidence
FROM raw.assessment
WHERE assessment.action_id = action.action_id AND action.action_confidence IS NULL
    AND action.log_seq >= getvariable('since_seq') AND assessment.log_seq >= getvariable('since_seq');
