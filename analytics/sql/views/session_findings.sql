-- What went wrong in each session, as last judged.
SELECT
    session_id, agent,
    finding.rule,  -- The rule's name.
    finding.severity,  -- `low`, `medium`, `high` or `critical`.
    finding.message,  -- A sentence that can be checked against the evidence.
    finding.evidence,  -- The ids of the actions that show it.
    finding.subject,  -- What makes two findings of a rule the same problem, such as one package or one tool.
    "timestamp", day, origin
FROM (SELECT *, unnest(findings) AS finding FROM session_judgements)
