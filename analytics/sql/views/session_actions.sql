-- Each action that names a session, with the session whose work it is: a subagent's counts as its parent's.
WITH named AS (
    SELECT *, CASE WHEN contains(session_id, '/') THEN nullif(regexp_extract(session_id, '^(.+)/[^/]*$', 1), '') END AS parent
    FROM actions WHERE session_id NOT NULL
)
SELECT
    named.* EXCLUDE (parent),
    CASE WHEN parent NOT NULL AND (agent = 'claude-code' OR list_contains(tags, 'subagent') OR known.id NOT NULL)
        THEN parent ELSE session_id END AS main_session_id  -- The `session_id` of its row in `sessions`.
FROM named
LEFT JOIN (SELECT DISTINCT agent AS owner, session_id AS id FROM raw.session_judgement) AS known
    ON known.owner = agent AND known.id = parent
