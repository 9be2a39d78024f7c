-- What remains of each pruned session, for each of its days. It holds no agent text.
SELECT
    day, agent,
    s.session_id,  -- The session.
    s.started_at,  -- The time of its first action.
    s.ended_at,  -- The time of its last.
    s.actions,  -- How many actions it had.
    s.errors,  -- How many failed.
    s.corrected,  -- How many were corrected.
    s.rules,  -- The rules that fired in it.
    s.tokens,  -- All its tokens, where known.
    s.cost_usd  -- Its costs, reported or estimated, in US dollars.
FROM (
    SELECT day, agent, unnest(sessions) AS s FROM raw.daily_summary WHERE cause IN (SELECT id FROM raw.pruning)
)
