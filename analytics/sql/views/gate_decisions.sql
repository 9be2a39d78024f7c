-- What the gate told agents before their actions ran.
SELECT
    action_id, decision, allowed, enforced, intervention,
    [finding.rule FOR finding IN findings] AS rules,  -- The names of the rules that fired.
    findings, guidance, risk, rationality, reads, writes, deletes, contacts, duration_ms, halt_id,
    scopes, waived, waived_by,
    agent, session_id, "time" AS "timestamp", local_day AS day
FROM raw.gate_decision
