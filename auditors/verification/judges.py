"""What the night audit mounts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from errata.auditors.judge import Judge
from errata.auditors.llm import open_tier
from errata.auditors.llm.panel import Panel
from errata.auditors.verification.cross_validation import CrossValidating, FindAction
from errata.auditors.verification.entailment import EntailmentJudge, load_entailment
from errata.auditors.verification.history import HistoryJudge
from errata.schemas.settings import Settings
from errata.streams.home import Home


def specialists(home: Home) -> dict[str, Sequence[Judge]]:
    """The judges of tier 0, by the action type that they take."""
    settings = home.settings.verification
    judges: dict[str, Sequence[Judge]] = {}
    if "contradicts_history" not in settings.disabled:
        judges["memory_write"] = [HistoryJudge(home)]
    if "unsupported_claim" not in settings.disabled and (entailment := load_entailment(settings.entailment)):
        judges["answer"] = [EntailmentJudge(home, entailment)]
    return judges


@contextmanager
def open_cross_validating_tier(home: Home, tier: int) -> Iterator[Judge]:
    with open_tier(home.settings, tier) as judge:
        yield cross_validating(judge, home.settings, home.store.action)


def cross_validating(judge: Judge, settings: Settings, find: FindAction) -> Judge:
    """A panel also cross-validates the memories that it would accept."""
    return CrossValidating(judge, settings.verification, find) if isinstance(judge, Panel) else judge
