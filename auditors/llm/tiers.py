"""From the settings to a judge that is ready to ask."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from errata.auditors.judge import Case, Judge, Opinion
from errata.auditors.llm.client import ModelClient
from errata.auditors.llm.errors import ServerDown
from errata.auditors.llm.judge import LlmJudge
from errata.auditors.llm.panel import Panel, Seat
from errata.auditors.llm.server import started_server
from errata.schemas.errors import ErrataError
from errata.schemas.settings import Settings
from errata.schemas.settings.judges import TierSettings


def _tier_settings(settings: Settings, tier: int) -> TierSettings | None:
    return {1: settings.judges.tier1, 2: settings.judges.tier2}[tier]


def configured_tiers(settings: Settings) -> list[int]:
    return [tier for tier in (1, 2) if _tier_settings(settings, tier)]


@contextmanager
def open_tier(settings: Settings, tier: int) -> Iterator[Judge]:
    """The tier's judge. If its server won't start, every opinion is "not_evaluated" and says why."""
    chosen = _tier_settings(settings, tier)
    if chosen is None:
        raise ErrataError(f"Tier {tier} has no model. Set judges.tier{tier}, or ERRATA_JUDGE for tier 1.")
    with open_judge(chosen) as judge:
        yield judge


@contextmanager
def open_judge(tier: TierSettings) -> Iterator[Judge]:
    members = tier.members()
    with ExitStack() as stack:
        try:
            clients = stack.enter_context(open_models(tier))
        except ServerDown as error:
            yield _Absent(" + ".join(sorted(member.model or "model" for member in members)), str(error))
            return
        seats = [Seat(LlmJudge(c, m.role), m.weight) for c, m in zip(clients, members, strict=True)]
        yield Panel(seats, tier.min_agreement) if len(seats) > 1 else seats[0].judge


@contextmanager
def open_models(tier: TierSettings) -> Iterator[list[ModelClient]]:
    """A client for each of `tier.members()`. Raises `ServerDown` if a server won't start."""
    with ExitStack() as stack:
        started: dict[str, str] = {}  # One model in several roles needs only one server.
        clients = []
        for member in tier.members():
            model = member.model or ""
            if member.start and model not in started:
                started[model] = stack.enter_context(started_server(model, member.start))
            client = ModelClient(member.url or started[model], member)
            clients.append(stack.enter_context(closing(client)))
        yield clients


@dataclass(frozen=True, slots=True)
class _Absent:
    name: str
    reason: str
    version: str = LlmJudge.version

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        return (Opinion(case.id, "not_evaluated", reason=self.reason) for case in cases)
