UPDATE raw.action SET
    usage = struct_update(usage, cost_usd := (
        coalesce(usage.input_tokens, 0) * rates.input + coalesce(usage.cached_tokens, 0) * rates.cached
        + coalesce(usage.output_tokens, 0) * rates.output) / 1e6),
    cost_is_estimate = true
FROM rates
WHERE rates.model = action.model AND rates.day = local_day AND log_seq > {after_seq} AND usage.cost_usd IS NULL
    AND coalesce(usage.input_tokens, usage.cached_tokens, usage.output_tokens) NOT NULL;

-- Some logs give a whole session's cost on its last action, so an estimate beside it would count twice.
UPDATE raw.action SET usage = struct_update(usage, cost_usd := NULL::DOUBLE), cost_is_estimate = false
WHERE cost_is_estimate AND EXISTS (
    FROM raw.action AS told
    WHERE told.usage.cost_usd NOT NULL AND NOT told.cost_is_estimate AND told.agent = action.agent
        AND told.session_id = CASE WHEN list_contains(action.tags, 'subagent')
            THEN regexp_replace(action.session_id, '/[^/]*$', '') ELSE action.session_id END
);
