-- Flagged sessions that a judge read as a whole, with the step where each first went wrong.
SELECT
    session_id, action_id, judge, tier, outcome, steps, stated_confidence, reason, advice, tokens, agent,
    "time" AS "timestamp"  -- When the judge answered.
FROM raw.session_verdict
