-- The sums behind daily_counts, over the actions of $days that no aggregate speaks for yet: all of them,
-- or for a prune those appended before $before, or for an erasure $only its own.
WITH chosen AS (
    SELECT action_id, local_day AS day, agent, error IS NOT NULL AS failed, confidence, usage,
        resource_usage.processing_time_ms AS duration_ms
    FROM raw.action
    WHERE local_day BETWEEN list_min($days) AND list_max($days) AND list_contains($days, local_day)
        AND log_time >= (SELECT coalesce(max(horizon), '-infinity') FROM raw.pruning)
        AND log_time < coalesce($before::TIMESTAMPTZ, 'infinity')
        AND ($only::VARCHAR[] IS NULL OR action_id IN (SELECT unnest($only::VARCHAR[])))
), flagged AS (
    SELECT day, agent, f.*
    FROM chosen JOIN (
        SELECT action_id, rule, mistake AND NOT overturned AS mistake FROM flags
    ) AS f USING (action_id)
), sums AS (
    SELECT day, agent,
        count(*) AS actions, count_if(failed) AS errors,
        sum(confidence) AS confidence_sum, count(confidence) AS with_confidence,
        sum(duration_ms) AS duration_ms_sum, count(duration_ms) AS with_duration,
        sum(usage.input_tokens) AS input_tokens, sum(usage.cached_tokens) AS cached_tokens,
        sum(usage.output_tokens) AS output_tokens, sum(usage.cost_usd) AS cost_usd
    FROM chosen GROUP BY ALL
    UNION ALL BY NAME
    SELECT day, agent,
        count(DISTINCT action_id) AS flagged, count(DISTINCT action_id) FILTER (mistake) AS with_mistakes
    FROM flagged GROUP BY ALL
    UNION ALL BY NAME
    SELECT day, agent, count(*) AS judged
    FROM chosen SEMI JOIN (FROM raw.verdict WHERE outcome != 'not_evaluated') USING (action_id) GROUP BY ALL
    UNION ALL BY NAME
    SELECT chosen.day, chosen.agent,
        count_if(corrected_by = 'stream') AS corrected_by_stream,
        count_if(corrected_by = 'auditor') AS corrected_by_auditor,
        count_if(corrected_by = 'human') AS corrected_by_human
    FROM chosen JOIN corrections USING (action_id) WHERE corrects GROUP BY ALL
    UNION ALL BY NAME
    SELECT day, agent, count(*) AS gated, count_if(NOT allowed) AS blocked, count_if(warned) AS warned
    FROM (
        -- The latest decision holds: a person may have let a blocked action through.
        SELECT day, chosen.agent, action_id, arg_max(allowed, log_seq) AS allowed, bool_or(decision = 'warn') AS warned
        FROM chosen JOIN raw.gate_decision USING (action_id) GROUP BY ALL
    ) GROUP BY ALL
    UNION ALL BY NAME
    SELECT day, agent, count(*) AS reviews FROM chosen SEMI JOIN raw.review USING (action_id) GROUP BY ALL
    UNION ALL BY NAME
    SELECT day, agent, count(*) AS labelled, count_if(correct) AS labelled_right
    FROM chosen JOIN labels USING (action_id) GROUP BY ALL
)
-- Rounded, so that the order in which threads add them up doesn't show.
SELECT day, agent, metric, NULL::VARCHAR AS rule, round(value, 6) AS value
FROM (SELECT day, agent, COLUMNS(* EXCLUDE (day, agent))::DOUBLE FROM sums)
    UNPIVOT (value FOR metric IN (COLUMNS(* EXCLUDE (day, agent))))
WHERE isfinite(value)
UNION ALL
SELECT day, agent, 'flags', rule, count(*) FROM flagged GROUP BY day, agent, rule
