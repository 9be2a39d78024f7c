-- Each time that a user or a session was forgotten. It doesn't say who they were.
SELECT id, "time", author, target, actions, events FROM raw.erasure WHERE cause IS NULL
