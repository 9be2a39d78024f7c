SELECT * FROM (
    SELECT
        count(*) AS actions, count(DISTINCT agent) AS agents,
        min(day) AS first_day, max(day) AS last_day, count(error) AS errors,
        count(*) FILTER (origin = 'import') AS imported,
        count(*) FILTER (phase = 'completed' AND action_confidence IS NULL) AS unprocessed,
        sum(coalesce(input_tokens, 0) + coalesce(cached_tokens, 0) + coalesce(output_tokens, 0))::DOUBLE AS tokens,
        sum(cost_usd) AS cost_usd, coalesce(bool_or(cost_is_estimate), false) AS cost_is_estimate
    FROM actions
), (
    SELECT
        coalesce(sum(value) FILTER (metric = 'flagged'), 0)::BIGINT AS flagged,
        coalesce(sum(value) FILTER (metric = 'with_mistakes'), 0)::BIGINT AS with_mistakes,
        coalesce(sum(value) FILTER (metric = 'blocked'), 0)::BIGINT AS blocked,
        coalesce(sum(value) FILTER (metric = 'judged'), 0)::BIGINT AS judged,
        coalesce(sum(value) FILTER (metric LIKE 'corrected_by_%'), 0)::BIGINT AS corrected
    FROM raw.detail_counts
), (SELECT coalesce(sum(not_evaluated), 0) AS not_evaluated FROM audits WHERE day IN (SELECT day FROM raw.detail_counts)),
(
    SELECT count(DISTINCT action_id) AS unreadable FROM (
        SELECT action_id FROM flags WHERE rule = 'not_evaluated'
        UNION ALL SELECT action_id FROM raw.verified WHERE outcome = 'not_evaluated'
    )
),
(SELECT count(*) AS open_reviews FROM reviews WHERE status = 'open'),
(SELECT count(*) AS dead_letters FROM dead_letters
    WHERE dead_letter_id NOT IN (SELECT cause FROM raw.dead_letter_closed WHERE cause IS NOT NULL)),
(SELECT coalesce(sum(actions), 0) AS pruned FROM raw.pruning),
(SELECT published_at, timezone FROM raw.projection)
