-- How much has been learned, beside how much there was to learn.
WITH repeats AS (
    SELECT DISTINCT agent, rule, coalesce(subject, '') AS subject FROM mistakes WHERE repeated
)
SELECT
    (SELECT count(*) FROM lessons WHERE status = 'active') AS active,
    (SELECT count(*) FROM lessons WHERE status = 'shadow') AS in_shadow,
    count(*) AS repeated_mistakes,
    count(*) FILTER (EXISTS (
        FROM lessons AS l
        WHERE status = 'active' AND l.rule = r.rule AND l.subject = r.subject AND coalesce(l.agent, r.agent) = r.agent
    )) AS with_a_lesson
FROM repeats AS r
