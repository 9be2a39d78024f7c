"""What a check says."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    status: Literal["ok", "warn", "fail", "skipped"]
    found: str
    cure: str = ""


def ok(found: str) -> Finding:
    return Finding("ok", found)


def warn(found: str, cure: str) -> Finding:
    """Errata works, but not as well as it could, or not for long."""
    return Finding("warn", found, cure)


def fail(found: str, cure: str = "") -> Finding:
    """Something can't run, or would lose data. An `ErrataError` holds its own cure."""
    return Finding("fail", found, cure)


def skipped(why: str) -> Finding:
    return Finding("skipped", why)
