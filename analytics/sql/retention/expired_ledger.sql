-- The events of `ledger` and `control` that have had their time. A kind that is not named here stays.
WITH closed AS (
    SELECT action_id FROM raw.resolution GROUP BY action_id HAVING max(log_time) < $detail
    UNION SELECT action_id FROM raw.review ANTI JOIN raw.resolution USING (action_id)  -- nobody answered
        WHERE log_time < least($summaries, $detail)
), last_pruning AS (
    SELECT max(horizon) AS horizon FROM raw.pruning
)
SELECT log_seq, 'Review' AS kind FROM raw.review SEMI JOIN closed USING (action_id)
UNION ALL SELECT log_seq, 'ReviewVote' FROM raw.review_vote SEMI JOIN closed USING (action_id)
UNION ALL SELECT log_seq, 'ReviewClaim' FROM raw.review_claim WHERE log_time < $detail
UNION ALL SELECT log_seq, 'Undelivered' FROM raw.undelivered WHERE log_time < $detail
-- Long after its review: Kafka compacts each partition in its own time, and a review alone would be open.
UNION ALL SELECT log_seq, 'Resolution' FROM raw.resolution
    WHERE log_time < least($summaries, $detail) AND action_id NOT IN (SELECT action_id FROM raw.review)
-- These quote the action. What ended them does not, and stays, so that no compaction brings one back.
UNION ALL SELECT log_seq, 'Halt' FROM raw.halt
    WHERE "until" < $summaries OR id IN (SELECT halt_id FROM raw.resume WHERE log_time < $summaries)
UNION ALL SELECT log_seq, 'Waiver' FROM raw.waiver
    WHERE id IN (SELECT waiver_id FROM raw.waiver_ended WHERE log_time < $summaries)
UNION ALL SELECT log_seq, 'JudgeRecord' FROM raw.judge_record
    QUALIFY log_time < $detail
        AND row_number() OVER (PARTITION BY judge, tier, agent, action_type ORDER BY "time" DESC, log_seq DESC) > 1
UNION ALL SELECT log_seq, 'AgentRecord' FROM raw.agent_record
    QUALIFY log_time < $detail
        AND row_number() OVER (PARTITION BY agent, action_type ORDER BY "time" DESC, log_seq DESC) > 1
UNION ALL SELECT log_seq, 'AuditRun' FROM raw.audit_run
    QUALIFY log_time < least($aggregates, $detail)
        OR log_time < $detail AND row_number() OVER (PARTITION BY day ORDER BY "time" DESC, log_seq DESC) > 1
UNION ALL SELECT log_seq, 'Lesson' FROM raw.lesson
    QUALIFY log_time < $detail AND revision < max(revision) OVER (PARTITION BY lesson_id)
UNION ALL SELECT log_seq, 'Attribution' FROM raw.attribution WHERE log_time < $summaries AND NOT is_lasting
-- These two also go when a crash left them without their pruning.
UNION ALL SELECT log_seq, 'DailySummary' FROM raw.daily_summary
    WHERE cause NOT IN (SELECT id FROM raw.pruning WHERE horizon >= $summaries)
UNION ALL SELECT log_seq, 'DailyAggregate' FROM raw.daily_aggregate
    WHERE cause NOT IN (SELECT id FROM raw.pruning WHERE horizon >= $aggregates)
        AND cause NOT IN (SELECT id FROM raw.erasure WHERE "time" >= $aggregates)
UNION ALL SELECT log_seq, 'Pruning' FROM raw.pruning
    WHERE horizon < $aggregates AND horizon < (SELECT horizon FROM last_pruning)
