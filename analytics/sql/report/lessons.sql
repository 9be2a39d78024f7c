-- For the lessons with the most mistakes: how often each was made before it took effect, and after.
-- The mistake that put it into effect counts on neither side, or every lesson would seem to help.
WITH taught AS (
    FROM lessons WHERE kind = 'mistake' AND active_since IS NOT NULL
), made AS (
    SELECT lesson_id, t.agent, t.rule, text, active_since,
        count(DISTINCT action_id) FILTER (m."timestamp" < active_since) AS mistakes_before,
        count(DISTINCT action_id) FILTER (m."timestamp" > active_since) AS mistakes_after
    FROM taught AS t JOIN mistakes AS m
        ON m.rule = t.rule AND coalesce(m.subject, '') = t.subject AND m.agent = coalesce(t.agent, m.agent)
    GROUP BY ALL
    ORDER BY mistakes_before + mistakes_after DESC, lesson_id
    LIMIT 8
)
SELECT made.*,
    count(*) FILTER (a."timestamp" < active_since) AS actions_before,
    count(*) FILTER (a."timestamp" > active_since) AS actions_after
FROM made JOIN actions AS a ON a.agent = coalesce(made.agent, a.agent)
GROUP BY lesson_id, made.agent, rule, text, active_since, mistakes_before, mistakes_after
ORDER BY mistakes_before + mistakes_after DESC, lesson_id
