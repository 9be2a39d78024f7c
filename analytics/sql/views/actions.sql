-- One row for each action, as it was reported: completed if it was, else as proposed.
SELECT
    action_id,  -- Names the action.
    "time" AS "timestamp",
    agent,
    session_id,
    action_type,
    input,
    output,
    confidence,
    error,
    tool,
    user_id,
    version,
    model,
    environment,
    resource_usage.processing_time_ms AS duration_ms,  -- How long it took.
    usage.input_tokens,  -- Prompt tokens that were not cached.
    usage.cached_tokens,  -- Prompt tokens read from a cache.
    usage.output_tokens,  -- Tokens written.
    usage.cost_usd,  -- Its cost in US dollars; null when unknown.
    cost_is_estimate,
    local_day AS day,
    phase,  -- `completed`, or `proposed` while no result has been reported.
    origin,
    action_confidence,
    resource_usage.memory_mb,  -- The memory that it used.
    resource_usage.gpu_utilization,  -- Its GPU use, in percent.
    reasoning_trace,
    consent_state,
    context,
    tags,
    trace_id,
    parent_id,
    extra
FROM raw.action
