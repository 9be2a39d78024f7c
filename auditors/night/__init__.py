"""One run of the audit: what is due, who is asked what, and what becomes of the answers."""
