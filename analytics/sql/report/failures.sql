-- What failed most often, by the line of its error that says why.
SELECT
    coalesce(tool, action_type) AS tool,
    left(coalesce(
        nullif(regexp_extract(right(error, 2000), '(?s).*\n((?-s:\w+(Error|Exception): .*))', 1), ''),
        split_part(trim(left(error, 400), E' \n'), E'\n', 1)
    ), 200) AS why,
    count(*) AS times, count(DISTINCT session_id) AS sessions, max(action_id) AS action_id
FROM actions
WHERE error IS NOT NULL
GROUP BY 1, 2
HAVING times > 1
ORDER BY times DESC, 1, 2
LIMIT 8
