"""Errata: the audit trail and correction loop for AI agents."""
