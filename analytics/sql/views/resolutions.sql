-- People's decision on each action that they decided, whether or not it was queued.
SELECT
    action_id, correct, expected, reviewers, vetoed, comment, spot_check, chance, agent, action_type, day,
    "time" AS "timestamp"  -- When it was decided.
FROM raw.resolution
QUALIFY row_number() OVER (PARTITION BY action_id ORDER BY "time" DESC, log_seq DESC) = 1
