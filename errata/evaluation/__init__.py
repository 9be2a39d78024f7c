"""Scoring extraction and quality against labels."""
