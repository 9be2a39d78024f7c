-- Failures and findings by cause. Those that touch the most sessions are foremost, and so is the most repeated.
, problems AS (
    SELECT
        problem, kind, source, if(min(said) = max(said), min(said), min(pattern)) AS cause,
        count(DISTINCT (agent, session_id)) FILTER (session_id NOT NULL) AS sessions,
        count(DISTINCT action_id) AS times,
        arg_max({'said': said, 'action_id': action_id, 'agent': agent, 'session_id': session_id}, ("timestamp", action_id)) AS example
    FROM occurrences GROUP BY problem, kind, source
    HAVING kind = 'failure' OR sessions > 1
)
SELECT
    *, count(*) OVER () AS problems, count(*) FILTER (kind = 'failure') OVER () AS kinds_of_failure,
    row_number() OVER (ORDER BY sessions DESC, times DESC, problem) <= $foremost
        OR row_number() OVER (ORDER BY times DESC, sessions DESC, problem) = 1 AS is_foremost
FROM problems
QUALIFY is_foremost OR row_number() OVER (ORDER BY sessions DESC, times DESC, problem) <= $most
ORDER BY sessions DESC, times DESC, source, cause
