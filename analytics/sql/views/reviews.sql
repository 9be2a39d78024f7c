-- Each question put to a person, with its answer if it has one.
SELECT
    q.action_id,
    CASE WHEN r.action_id IS NULL THEN 'open' ELSE 'resolved' END AS status,  -- `open` or `resolved`.
    q.reason, q.detail, q.priority, q.value, q.spot_check, q.chance, q.proposed,
    r.correct, r.expected, r.reviewers, r.comment,
    q."time" AS opened_at,  -- When it was queued.
    r."timestamp" AS resolved_at,  -- When it was decided.
    q.agent, q.session_id, q.action_type, q.day
FROM raw.review AS q LEFT JOIN resolutions AS r USING (action_id)
