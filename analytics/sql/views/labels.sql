-- What people say is right, for each action that has their word: a reviewer's, else its user's latest.
-- Only the spot checks are a random sample.
WITH said AS (
    SELECT action_id, coalesce(correct, false) AS correct, expected
    FROM raw.feedback
    WHERE (correct IS NOT NULL OR expected IS NOT NULL) AND id NOT IN (
        SELECT made.cause FROM raw.correction AS made JOIN raw.correction AS undo ON undo.undoes = made.id
        WHERE made.cause IS NOT NULL AND undo.corrected_by = 'human'
    )
    QUALIFY row_number() OVER (PARTITION BY action_id ORDER BY log_seq DESC) = 1
)
SELECT
    action_id,  -- The action labelled.
    coalesce(r.correct, said.correct) AS correct,  -- Whether the agent's own answer was right.
    CASE WHEN r.correct IS NULL THEN said.expected ELSE r.expected END
        AS expected,  -- The right values, as a merge patch.
    CASE WHEN r.correct IS NULL THEN 'feedback' ELSE 'review' END AS source,  -- `review` or `feedback`.
    -- Users speak up more about wrong answers, so an action with feedback stands only for itself.
    CASE WHEN r.spot_check AND said.correct IS NULL THEN r.chance END
        AS chance  -- For a spot check, its chance of being drawn; else null.
FROM (SELECT * FROM resolutions WHERE NOT undone) AS r FULL JOIN said USING (action_id)
