-- Each halt or emergency stop, and who ended it.
SELECT
    h.id AS halt_id,  -- Names the halt.
    h.agent, h.session_id, h.reason, h.author, h.action_id, h."time" AS "timestamp", h."until",
    min(r."time") AS resumed_at,  -- When a person ended it, if one did.
    arg_min(r.author, r."time") AS resumed_by  -- Who ended it.
FROM raw.halt AS h LEFT JOIN raw.resume AS r ON r.halt_id = h.id
GROUP BY ALL
