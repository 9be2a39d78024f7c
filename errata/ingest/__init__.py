"""The ways in: files, other tools' logs, live actions, and what could not be read."""
