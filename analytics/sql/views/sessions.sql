-- One row for each session of an agent, with its subagents' work.
WITH totals AS (
    SELECT
        main_session_id AS session_id, agent, min(user_id) AS user_id,
        arg_min(CASE WHEN action_type = 'user_message' THEN nullif(input->>'text', '') END, "timestamp") AS said,
        arg_min(CASE WHEN session_id = main_session_id THEN context->>'task' END, "timestamp") AS given,
        min("timestamp") AS started, max("timestamp") AS ended, max(day) AS day,
        count(*) AS actions, count(error) AS errors,
        sum(input_tokens)::BIGINT AS input_tokens, sum(cached_tokens)::BIGINT AS cached_tokens,
        sum(output_tokens)::BIGINT AS output_tokens, sum(cost_usd) AS cost_usd,
        bool_or(cost_is_estimate) AS cost_is_estimate,
        arg_max(version, "timestamp") AS version, arg_max(environment, "timestamp") AS environment,
        arg_max(CASE WHEN session_id = main_session_id THEN model END, "timestamp") AS model
    FROM session_actions
    GROUP BY ALL
)
SELECT
    session_id, agent, user_id,
    coalesce(said, given) AS task,  -- The user's first words, or else the task that it was given.
    started,  -- The time of its first action.
    ended,  -- The time of its last action.
    totals.actions,  -- How many actions it has.
    errors,  -- How many of them failed.
    input_tokens, cached_tokens, output_tokens, cost_usd, cost_is_estimate, version, model, environment,
    success,  -- Its outcome; null when it has none.
    CASE WHEN success NOT NULL THEN NOT success WHEN status = 'ended' THEN len(session_judgements.findings) > 0 END
        AS ended_badly,  -- Whether it failed or, with no outcome, has a finding; null until it has ended.
    status,  -- `ended`, `interrupted` or `in_progress`; null until it is judged.
    [finding.rule FOR finding IN findings] AS findings,  -- The rules that fired on it, gravest first.
    not_evaluated,
    totals.day  -- The day of its last action.
FROM totals
LEFT JOIN session_judgements USING (agent, session_id)
LEFT JOIN outcomes USING (agent, session_id)
