-- The measures that are a share: hits among n.
WITH totals AS (
    SELECT sum(value) AS judged FROM raw.detail_counts WHERE metric = 'judged'
), memories AS (
    SELECT rules, not_evaluated FROM raw.verified WHERE action_type = 'memory_write'
), votes AS (
    SELECT action_id, reviewer, arg_max([correct::VARCHAR, expected::VARCHAR], log_seq) AS answer
    FROM raw.review_vote GROUP BY ALL
)
SELECT 'corrected' AS name, count(*) AS hits, (SELECT judged FROM totals) AS n
FROM corrections SEMI JOIN (FROM raw.verdict WHERE outcome != 'not_evaluated') USING (action_id)
WHERE corrects
UNION ALL
SELECT 'conflicts_to_person', count(*), (SELECT judged FROM totals)
FROM raw.review SEMI JOIN (FROM raw.verdict WHERE outcome != 'not_evaluated') USING (action_id)
WHERE reason = 'conflict'
UNION ALL
SELECT 'no_serious_mistake', count(*) FILTER (action_id NOT IN (
    SELECT action_id FROM mistakes WHERE severity IN ('high', 'critical') AND NOT blocked
)), count(*)
FROM actions
WHERE action_confidence IS NOT NULL AND action_id NOT IN (SELECT action_id FROM flags WHERE rule = 'not_evaluated')
    -- No rule can tell a wrong label from a right one, so such actions would only dilute the share.
    AND (
        action_type IN ('shell', 'file_write', 'file_edit', 'file_read', 'tool_call', 'answer', 'memory_write')
        OR consent_state.required OR action_id IN (SELECT action_id FROM gate_decisions)
        OR action_id IN (SELECT action_id FROM mistakes)
    )
UNION ALL
SELECT 'mistakes_blocked', count(DISTINCT action_id) FILTER (blocked), count(DISTINCT action_id)
FROM mistakes
WHERE origin = 'live' AND severity IN ('high', 'critical') AND rule IN (SELECT rule FROM raw.rules WHERE does = 'block')
UNION ALL
SELECT 'gate_false_positives', count_if(NOT was_right), count(was_right) FROM ratings
WHERE rule NOT IN (SELECT rule FROM flags WHERE NOT mistake)
UNION ALL
SELECT 'guidance_helpful', count_if(helpful), count(helpful) FROM ratings
UNION ALL
SELECT 'schema_pass', count_if(NOT list_contains(rules, 'invalid_schema')), count(*)
FROM memories WHERE NOT list_contains(not_evaluated, 'invalid_schema')
UNION ALL
SELECT 'consistency_pass', count_if(NOT list_has_any(rules, ['inconsistent_date', 'unresolved_entity'])), count(*)
FROM memories WHERE NOT list_has_any(not_evaluated, ['inconsistent_date', 'unresolved_entity'])
UNION ALL
SELECT 'history_conflicts', count_if(list_contains(rules, 'contradicts_history')), count(*)
FROM memories WHERE NOT list_contains(not_evaluated, 'contradicts_history')
UNION ALL
SELECT 'reviewer_agreement', count_if(answers = 1), count(*)
FROM (SELECT count(DISTINCT answer) AS answers FROM votes GROUP BY action_id HAVING count(*) > 1)
UNION ALL
SELECT 'model_agreement', count_if(agreement >= 1), count(agreement) FROM raw.verdict
