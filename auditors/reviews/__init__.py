"""The human queue. Every function reads the log as it is now, and is safe across threads and processes."""

from errata.auditors.reviews.deciding import Ballot, resolve, undo, uphold
from errata.auditors.reviews.queue import OpenReview, Taken, claim, open_reviews, release, unresolved

__all__ = [
    "Ballot",
    "OpenReview",
    "Taken",
    "claim",
    "open_reviews",
    "release",
    "resolve",
    "undo",
    "unresolved",
    "uphold",
]
