"""The gate's rules: what an action would do, and whether that is a mistake."""
