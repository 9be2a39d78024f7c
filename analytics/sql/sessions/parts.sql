-- What the queries in this folder share. A part that a query leaves unused costs it nothing.
WITH subagents AS (
    SELECT DISTINCT agent, session_id, main_session_id FROM session_actions WHERE contains(session_id, '/')
), session_flags AS (
    SELECT agent, coalesce(main_session_id, session_id) AS session_id, action_id, rule, severity, message, mistake, "timestamp"
    FROM flags LEFT JOIN subagents USING (agent, session_id) WHERE NOT overturned
), fired AS (
    SELECT agent, session_id, rule FROM session_findings UNION SELECT agent, session_id, rule FROM session_flags
), troubles AS (
    SELECT
        'failure' AS kind, coalesce(tool, action_type) AS source, {cause} AS said,
        agent, coalesce(main_session_id, session_id) AS session_id, action_id, "timestamp"
    FROM actions LEFT JOIN subagents USING (agent, session_id) WHERE error IS NOT NULL
    UNION ALL
    SELECT 'mistake', rule, message, agent, session_id, action_id, "timestamp" FROM session_flags WHERE mistake
    UNION ALL
    SELECT 'finding', rule, message, agent, session_id, evidence[1], "timestamp" FROM session_findings
), occurrences AS (
    -- "1 failure" and "2 failures" are one problem.
    SELECT *, left(md5(concat_ws(' ', kind, source, regexp_replace(lower(pattern), 's\b', '', 'g'))), 8) AS problem
    FROM (
        SELECT *, {pattern} AS pattern
        -- A finding quotes the agent, whose words differ each time.
        FROM (SELECT *, if(kind = 'finding', regexp_replace(said, '".*"', '"…"'), said) AS text FROM troubles)
    )
)
