-- The measures that are a mean.
WITH samples AS (
    SELECT 'confidence_gain' AS name, confidence - original_confidence AS value
    FROM corrections WHERE corrects
    UNION ALL
    SELECT 'gate_ms', duration_ms FROM gate_decisions
    UNION ALL
    -- The stream's rules have no clock, so this is the time between the two appends.
    SELECT 'verification_ms', greatest(epoch_ms(v.log_time) - epoch_ms(a.log_time), 0)
    FROM raw.verified AS v JOIN raw.action AS a USING (action_id)
    WHERE a.origin = 'live' AND v.outcome != 'not_evaluated'
    UNION ALL
    SELECT 'reviews_a_day', queued FROM audits
    UNION ALL
    -- A review that is still open counts with its age so far, or a neglected queue would look quick.
    SELECT 'hours_to_resolve',
        greatest(epoch(coalesce(resolved_at, (SELECT published_at FROM raw.projection))) - epoch(opened_at), 0) / 3600
    FROM reviews
    WHERE status = 'resolved' OR opened_at < (SELECT published_at FROM raw.projection) - INTERVAL 1 DAY
)
SELECT name, avg(value) AS average, stddev_samp(value) AS deviation, count(value) AS n FROM samples GROUP BY name
