-- How much has been learned, beside how much there was to learn.
WITH taught AS (
    FROM raw.lesson QUALIFY row_number() OVER (PARTITION BY lesson_id ORDER BY revision DESC, log_seq DESC) = 1
), repeats AS (
    SELECT DISTINCT agent, rule, coalesce(subject, '') AS subject FROM mistakes WHERE repeated
)
SELECT
    (SELECT count(*) FROM taught WHERE status = 'active') AS active,
    (SELECT count(*) FROM taught WHERE status = 'shadow') AS in_shadow,
    count(*) AS repeated_mistakes,
    count(*) FILTER (EXISTS (
        FROM taught AS t
        WHERE status = 'active' AND t.rule = r.rule AND t.subject = r.subject AND coalesce(t.agent, r.agent) = r.agent
    )) AS with_a_lesson
FROM repeats AS r
