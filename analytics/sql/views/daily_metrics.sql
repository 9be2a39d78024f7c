-- One row for each agent and day. It reaches back a year, past the detail.
WITH days AS (
    SELECT day, agent, map(list(metric), list(value)) AS sums FROM daily_counts WHERE rule IS NULL GROUP BY ALL
)
SELECT
    day,
    agent,
    coalesce(sums['actions'], 0)::BIGINT AS actions,  -- Actions.
    coalesce(sums['errors'], 0)::BIGINT AS errors,  -- Those that failed.
    coalesce(sums['flagged'], 0)::BIGINT AS flagged,  -- Those with a flag.
    coalesce(sums['with_mistakes'], 0)::BIGINT AS with_mistakes,  -- Those with a flag that names a mistake.
    coalesce(sums['gated'], 0)::BIGINT AS gated,  -- Those that the gate reviewed.
    coalesce(sums['warned'], 0)::BIGINT AS warned,  -- Those that it warned about.
    coalesce(sums['blocked'], 0)::BIGINT AS blocked,  -- Those that it stopped.
    coalesce(sums['judged'], 0)::BIGINT AS judged,  -- Those on which a judge gave an opinion.
    coalesce(sums['corrected_by_stream'], 0)::BIGINT AS corrected_by_stream,  -- Those corrected at once, by a user or a rule.
    coalesce(sums['corrected_by_auditor'], 0)::BIGINT AS corrected_by_auditor,  -- Those corrected by a judge.
    coalesce(sums['corrected_by_human'], 0)::BIGINT AS corrected_by_human,  -- Those corrected by a reviewer.
    coalesce(sums['reviews'], 0)::BIGINT AS reviews,  -- Those put to a person.
    coalesce(sums['labelled'], 0)::BIGINT AS labelled,  -- Those with a label; mostly hard cases, so no random sample.
    coalesce(sums['labelled_right'], 0)::BIGINT AS labelled_right,  -- Those of them that the agent had right.
    corrected_by_stream + corrected_by_auditor + corrected_by_human AS corrected,  -- Those corrected by anyone.
    sums['confidence_sum'] / sums['with_confidence'] AS mean_confidence,  -- Of those that reported one.
    sums['duration_ms_sum'] / sums['with_duration'] AS mean_duration_ms,  -- Of those that reported one.
    sums['input_tokens'] AS input_tokens,  -- Prompt tokens that were not cached.
    sums['cached_tokens'] AS cached_tokens,  -- Prompt tokens read from a cache.
    sums['output_tokens'] AS output_tokens,  -- Tokens written.
    sums['cost_usd'] AS cost_usd  -- The costs reported or estimated, in US dollars.
FROM days
