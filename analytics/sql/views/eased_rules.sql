-- The rules that Errata has eased by itself, for their false positives, and that nobody has restored.
SELECT rule, findings, overturned, "time" AS "timestamp"
FROM raw.sensitivity
QUALIFY lowered
    AND row_number() OVER (PARTITION BY rule ORDER BY restored_by IS NULL, "time" DESC, log_seq DESC) = 1
