"""Seeded faults, injected into real commands. `python -m tests.faults` runs the long form."""
