"""The night audit, people's reviews, and learning. Start reading at `audit.py`.

audit, schedule  one audit from start to end, and when `serve` runs it
judge            what a judge is asked and answers: the extension point
night/           what is due, who is asked what, and what becomes of the answers
trust/, voting   whether a judge may overrule the agent
memory/, llm/    the judges: similar past cases, and language models
verification/    the judges of memories and answers
reviews/         the human queue
learning/        lessons, briefings and training data
notifications/   webhooks
scoring          `errata eval judge`
dossier, tasks   all that is known of one action; which actions are classifications
"""
