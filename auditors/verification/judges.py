"""What the night audit mounts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from errata.auditors.judge import Judge
from errata.auditors.llm import open_tier
from errata.auditors.llm.panel import Panel
from errata.auditors.verification.cross_validation import CrossValidating
from errata.auditors.verification.entailment import EntailmentJudge, load_entailment
from errata.auditors.verification.history import HistoryJudge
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
    """The tier's judge. A panel also cross-validates the memories that it would accept."""
    with open_tier(home.settings, tier) as judge:
        yield CrossValidating(judge, home) if isinstance(judge, Panel) else judge
