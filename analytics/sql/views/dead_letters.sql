-- Input that could not be read, kept so that it can be mended and sent again.
SELECT
    source, position, reason, payload, size_bytes, "time" AS "timestamp", local_day AS day,
    id AS dead_letter_id  -- Names the dead letter.
FROM raw.dead_letter
