-- Failures and findings by cause: those that touch the most sessions, and the one that is repeated most.
, problems AS (
    SELECT
        problem, kind, source, if(min(said) = max(said), min(said), min(pattern)) AS cause,
        count(DISTINCT (agent, session_id)) FILTER (session_id NOT NULL) AS sessions,
        count(DISTINCT action_id) AS times,
        arg_max({'said': said, 'action_id': action_id, 'agent': agent, 'session_id': session_id}, ("timestamp", action_id)) AS example
    FROM occurrences GROUP BY problem, kind, source
    HAVING kind = 'failure' OR sessions > 1
)
SELECT *, count(*) OVER () AS problems, count(*) FILTER (kind = 'failure') OVER () AS kinds_of_failure
FROM problems
QUALIFY row_number() OVER (ORDER BY sessions DESC, times DESC, source, cause) <= $most
    OR row_number() OVER (ORDER BY times DESC, sessions DESC, source, cause) = 1
    OR (kind = 'failure' AND row_number() OVER (PARTITION BY kind ORDER BY sessions DESC, times DESC, source, cause) <= $failures)
ORDER BY sessions DESC, times DESC, source, cause
