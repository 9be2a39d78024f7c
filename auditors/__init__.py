"""The night audit: judges, voting, the review queue and learning."""
