-- The flags that name a mistake, less those that a person overturned. The same mistake is the same agent,
-- rule and subject.
SELECT
    action_id, rule, severity, subject, message, guidance,
    action_id != first_value(action_id) OVER (
        PARTITION BY agent, rule, coalesce(subject, message) ORDER BY "timestamp", action_id
    ) AS repeated,  -- Whether an earlier action, of those not yet pruned, made the same mistake.
    action_id IN (
        SELECT action_id FROM raw.gate_decision GROUP BY action_id HAVING NOT arg_max(allowed, log_seq)
    ) AS blocked,  -- Whether the gate stopped it, and nobody let it through afterwards.
    agent, session_id, "timestamp", day, origin, flag_id
FROM flags
WHERE mistake AND NOT overturned
