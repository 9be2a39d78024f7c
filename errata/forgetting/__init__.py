"""Forgetting a user or a session."""
