"""Pure checks of what agents say and remember. `checks.verify` runs them all."""
