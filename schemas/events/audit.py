"""What the night audit records."""
