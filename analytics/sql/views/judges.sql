-- Each judge's record on each task, as it stands.
SELECT
    judge, tier, agent, action_type, has_say, reason, checked,
    "right" AS checked_right,  -- The trials that it got right.
    checked_by_people, wins, losses, lower_bound,
    "time" AS "timestamp"  -- When the record last changed.
FROM raw.judge_record
QUALIFY row_number() OVER (PARTITION BY judge, tier, agent, action_type ORDER BY "time" DESC, log_seq DESC) = 1
