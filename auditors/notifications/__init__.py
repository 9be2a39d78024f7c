"""Signed webhooks: corrections for producers, and waiting reviews for whoever answers them."""

from errata.auditors.notifications.delivery import notify, run_notifications

__all__ = ["notify", "run_notifications"]
