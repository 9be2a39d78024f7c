-- How each session went, in its user's or a benchmark's latest word.
SELECT
    session_id, agent, success, comment, author,
    "time" AS "timestamp"  -- When it was said.
FROM raw.session_outcome
QUALIFY row_number() OVER (PARTITION BY agent, session_id ORDER BY "time" DESC, log_seq DESC) = 1
