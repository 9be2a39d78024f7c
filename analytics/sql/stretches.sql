-- The stretches in which an action, or its correction, may match a pattern that holds no space or quote.
WITH corrected AS (
    SELECT log_seq FROM raw.action SEMI JOIN (FROM corrections WHERE regexp_matches(patch, $pattern)) USING (action_id)
)
SELECT first_seq, last_seq FROM raw.words WHERE coalesce(regexp_matches(words, $pattern), true)
UNION
SELECT first_seq, last_seq FROM (SELECT DISTINCT first_seq, last_seq FROM raw.words)
    SEMI JOIN corrected ON log_seq BETWEEN first_seq AND last_seq
UNION
SELECT coalesce(max(last_seq), 0) + 1, (SELECT log_seq FROM raw.projection) FROM raw.words
ORDER BY first_seq
