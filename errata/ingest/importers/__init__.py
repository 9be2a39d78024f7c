"""Other tools' logs as rows of the action contract. Each module of `formats/` reads one format."""
