"""What is remembered of a session as it goes."""
