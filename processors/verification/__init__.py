"""Pure checks of what agents say (start at `grounding`) and remember (start at `memories`)."""
