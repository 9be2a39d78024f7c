-- What failed most often, by the line of its error that best says why: the last that names an exception,
-- else the first that complains, else the first with words in it.
WITH failed AS (
    SELECT action_id, session_id, coalesce(tool, action_type) AS tool,
        regexp_replace(left(error, 4000), '^Exit code -?\d+\n|</?tool_use_error>', '', 'g') AS head,
        right(error, 4000) AS tail
    FROM actions WHERE error IS NOT NULL
)
SELECT
    tool,
    left(trim(coalesce(
        regexp_extract_all(tail, '\b[A-Z]\w*(?:Error|Exception): .*')[-1],
        regexp_extract_all(head, '(?im)^[^=_\n].*\b(?:error|failed|fatal|not found|denied|no such)\b.*|^error\b.*')[1],
        regexp_extract_all(head, '\pL[^=\n]*')[1],
        head
    )), 200) AS why,
    count(*) AS times, count(DISTINCT session_id) AS sessions, max(action_id) AS action_id
FROM failed
GROUP BY 1, 2
HAVING times > 1 AND why NOT SIMILAR TO '(test session starts|Traceback).*'  -- cut off before the cause
ORDER BY sessions DESC, times DESC, 1, 2
LIMIT 8
