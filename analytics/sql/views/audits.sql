-- Where the audit of each day stands.
SELECT
    day, actions, audited, waiting, not_audited, not_evaluated, corrected, queued, unresolved, tiers, nights,
    "time" AS "timestamp"  -- When the audit last worked on it.
FROM raw.audit_run
QUALIFY row_number() OVER (PARTITION BY day ORDER BY "time" DESC, log_seq DESC) = 1
