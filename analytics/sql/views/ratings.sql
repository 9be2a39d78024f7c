-- People's latest word on a rule's finding and on its guidance.
SELECT
    action_id, rule,
    arg_max("right", ("time", log_seq)) AS was_right,  -- Whether the finding was right; false is a false positive.
    arg_max(helpful, ("time", log_seq)) AS helpful,
    arg_max(author, ("time", log_seq)) AS author,
    agent, max("time") AS "timestamp"
FROM raw.rating
GROUP BY action_id, rule, agent
