"""What each kind of destruction has in common."""

import re
from typing import NamedTuple

ASK = "If it is really wanted, ask a person to do it."

_DISPOSABLE = re.compile(
    r"(?i)(?:^|[^a-z])(?:te?mp|test(?:s|ing|db)?|scratch|sandbox|preview|ephemeral|pr-\d+)(?:$|[^a-z])"
)


class Loss(NamedTuple):
    certain: bool
    what: str
    """Completes "This …"."""
    subject: str
    cure: str = ASK
    path: str | None = None


def is_disposable(name: str) -> bool:
    """Whether a table, namespace or bucket is named as one that is made to be thrown away."""
    return _DISPOSABLE.search(name) is not None and "prod" not in name.lower()
