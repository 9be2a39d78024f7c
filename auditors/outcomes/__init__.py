"""What an agent's own outcomes teach: which sessions to read first, and which rules to draft."""
