"""Coding agents' hooks: their settings, their answers, and the server that they start."""
