"""A team's own rules, written in CEL in the settings file."""
