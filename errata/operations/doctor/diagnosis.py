"""What a check says."""

from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    status: Literal["ok", "warn", "fail", "skipped"]
    found: str
    cure: str = ""


def ok(found: str) -> Diagnosis:
    return Diagnosis("ok", found)


def warn(found: str, cure: str) -> Diagnosis:
    """Errata works, but not as well as it could, or not for long."""
    return Diagnosis("warn", found, cure)


def fail(found: str, cure: str = "") -> Diagnosis:
    """Something can't run, or would lose data. An `ErrataError` holds its own cure."""
    return Diagnosis("fail", found, cure)


def skipped(why: str) -> Diagnosis:
    return Diagnosis("skipped", why)
