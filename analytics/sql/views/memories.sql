-- Each memory that an agent stored, after corrections, with how it fared in verification.
SELECT
    a.action_id, a."timestamp", a.agent, a.session_id,
    coalesce(a.input ->> 'user', a.user_id) AS user_id,  -- Whose memory it is.
    a.input ->> 'text' AS said,  -- What the user said.
    a.output ->> 'content' AS content,  -- What the agent stored.
    a.output ->> 'summary' AS summary,  -- The agent's summary of it.
    a.output -> 'entities' AS entities,  -- The people, places and things in it.
    try_cast(a.output ->> 'resolved_date' AS DATE) AS resolved_date,  -- The day that it is about.
    a.output ->> 'persona' AS persona,  -- Such as `personal` or `technical`.
    a.output ->> 'category' AS category,  -- Such as `fact` or `plan`.
    try_cast(a.output ->> 'verified' AS BOOLEAN) AS marked_verified,  -- Whether the agent called it verified.
    a.confidence, a.corrected_by,
    v.outcome,  -- Of the memory as first reported: `passed`, `failed`, `not_evaluated`, or null if the stream hasn't reached it.
    v.rules, v.hallucination_score, v.quality, v.quality_score
FROM current_actions AS a LEFT JOIN raw.verified AS v USING (action_id)
WHERE a.action_type = 'memory_write'
