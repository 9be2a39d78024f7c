-- Each allowance that a person gave, and how it ended.
SELECT
    w.id AS waiver_id,  -- Names the waiver.
    w.action_id, w.agent, w.always, w.findings, w.scopes,
    w.always AND len(w.scopes) = 0 AS broad,  -- Whether it names no target, and so holds for any.
    w.author, w."time" AS "timestamp",
    e."time" AS ended_at,  -- When it was used up or withdrawn; null while it stands.
    e.author AS ended_by  -- `gate` if it was used up, or the person who withdrew it.
FROM raw.waiver AS w LEFT JOIN raw.waiver_ended AS e ON e.waiver_id = w.id
