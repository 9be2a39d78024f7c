"""Turning confirmed mistakes into lessons, and lessons into briefings."""

from errata.auditors.learning.learner import learn

__all__ = ["learn"]
