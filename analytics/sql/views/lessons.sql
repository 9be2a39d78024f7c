-- Each lesson as it now stands.
SELECT
    lesson_id,
    kind,
    agent,
    rule,
    subject,
    text,
    pattern,
    status,
    confidence,
    auto_block,
    len(evidence) AS confirmed,  -- Its confirmed occurrences, counted up to 20.
    len(overturned) AS overturned,  -- The occurrences in which a person found no mistake, counted up to 20.
    active_since,
    expires,
    approved_by
FROM raw.lesson
QUALIFY row_number() OVER (PARTITION BY lesson_id ORDER BY revision DESC) = 1
