-- No searched piece holds a space or a quote, so whatever text has it, has it within one of these words.
INSERT INTO raw.words
SELECT $first, $last, string_agg(word, ' ') FROM (
    SELECT DISTINCT unnest(string_split(replace(
        concat_ws(' ', input, output, context, error, action_type, tool, action_id, session_id, user_id),
        '"', ' '), ' ')) AS word
    FROM raw.action WHERE log_seq BETWEEN $first AND $last
)
GROUP BY hash(word) % 1024
