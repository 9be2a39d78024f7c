-- How each session went, in the latest word of its user, a benchmark or a reviewer.
SELECT
    session_id, agent, success, comment, author,
    "time" AS "timestamp"  -- When it was said.
FROM (
    SELECT session_id, agent, success, comment, author, "time", log_seq FROM raw.session_outcome
    UNION ALL
    SELECT review.session_id, review.agent, correct, comment, array_to_string(reviewers, ', '), answer."time", answer.log_seq
    FROM raw.review JOIN raw.resolution AS answer USING (action_id) WHERE reason = 'session'
)
QUALIFY row_number() OVER (PARTITION BY agent, session_id ORDER BY "time" DESC, log_seq DESC) = 1
