-- One row a step: a run of work, or a mistake and the way to its repair.
SELECT
    step_id, agent, session_id, kind, status, rule, subject, action_id, last_action_id, started_at,
    CASE WHEN status <> 'open' THEN "time" END AS ended_at,  -- The time of its last action.
    CASE WHEN status <> 'open' THEN actions END AS actions,  -- How many actions it spans, once it has ended.
    CASE WHEN status = 'repaired' THEN epoch("time") - epoch(started_at) END
        AS recovery_s,  -- The seconds from a mistake to its repair.
    CASE WHEN status <> 'open' THEN guided END AS guided,  -- Whether the gate told the agent, once it has ended.
    CASE WHEN status <> 'open' THEN blocked END AS blocked,  -- Whether the gate stopped it, once it has ended.
    origin
FROM raw.step
QUALIFY row_number() OVER (PARTITION BY step_id ORDER BY status = 'open') = 1
