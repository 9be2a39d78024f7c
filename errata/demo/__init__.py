"""The demo: made-up agents whose actions go through the real pipeline."""
