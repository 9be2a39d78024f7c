"""Agent frameworks: `run` does the work, and each adapter imports its own framework and nothing else does."""
