"""The DuckDB projection, snapshots and statistics."""
