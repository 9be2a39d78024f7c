-- The latest days that have actions.
FROM (
    SELECT day, sum(COLUMNS('^(actions|errors|flagged|with_mistakes|gated|warned|blocked|corrected_by_.*)$'))::BIGINT
    FROM daily_metrics GROUP BY day ORDER BY day DESC LIMIT ?
) ORDER BY day
