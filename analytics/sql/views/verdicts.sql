-- Every opinion of a judge on an action. A judge that was tried again has a row for each attempt.
SELECT
    action_id, judge, outcome, confidence, stated_confidence, tier, attempt,
    attempt = max(attempt) OVER (PARTITION BY action_id, tier) AS latest,  -- Whether it is this tier's last word.
    label,
    output AS proposed,  -- The change that it proposes, as a merge patch.
    reason, advice, evidence, agreement, tokens, agent, session_id, made_by,
    "time" AS "timestamp"  -- When the judge answered.
FROM raw.verdict
