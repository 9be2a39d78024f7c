-- People's decision on each action that they decided, whether or not it was queued.
SELECT
    action_id, correct, expected, reviewers, vetoed, comment, spot_check, chance,
    id IN (
        SELECT made.cause FROM raw.correction AS made JOIN raw.correction AS undo ON undo.undoes = made.id
        WHERE made.cause IS NOT NULL
    ) AS undone,  -- Whether its correction was withdrawn, which voids it.
    agent, action_type, day,
    "time" AS "timestamp"  -- When it was decided.
FROM raw.resolution
QUALIFY row_number() OVER (PARTITION BY action_id ORDER BY "time" DESC, log_seq DESC) = 1
