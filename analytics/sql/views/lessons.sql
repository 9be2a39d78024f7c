-- Each lesson as it now stands.
SELECT
    lesson_id,
    kind,
    agent,
    rule,
    subject,
    text,
    pattern,
    CASE WHEN status != 'retired' AND expires <= (SELECT published_at FROM raw.projection) THEN 'expired' ELSE status END
        AS status,  -- `forming`, `shadow` (waiting for approval), `active`, `expired` or `retired`.
    confidence,
    auto_block,
    len(evidence) AS confirmed,  -- Its confirmed occurrences, counted up to 20.
    len(overturned) AS overturned,  -- The occurrences in which a person found no mistake, counted up to 20.
    active_since,
    expires,
    approved_by
FROM raw.lesson
QUALIFY row_number() OVER (PARTITION BY lesson_id ORDER BY revision DESC, log_seq DESC) = 1
