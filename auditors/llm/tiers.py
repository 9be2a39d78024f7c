"""From the settings to a judge that is ready to ask."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import cast

from errata.auditors.judge import Case, Judge, Opinion
from errata.auditors.llm.client import ModelClient
from errata.auditors.llm.errors import ServerDown
from errata.auditors.llm.judge import LlmJudge
from errata.auditors.llm.panel import Panel, Seat
from errata.auditors.llm.server import started_server
from errata.schemas.errors import ErrataError
from errata.schemas.plugins import load_plugin
from errata.schemas.settings import Settings
from errata.schemas.settings.judges import PanelSettings, TierSettings

GROUP = "errata.judges"


def _tier_settings(settings: Settings, tier: int) -> TierSettings | None:
    return {1: settings.judges.tier1, 2: settings.judges.tier2}[tier]


def configured_tiers(settings: Settings) -> list[int]:
    return [tier for tier in (1, 2) if _tier_settings(settings, tier)]


@contextmanager
def open_tier(settings: Settings, tier: int) -> Iterator[Judge]:
    """The tier's judge. If it won't start or load, every opinion is "not_evaluated" and says why."""
    chosen = _tier_settings(settings, tier)
    if chosen is None:
        raise ErrataError(f"Tier {tier} has no model. Set judges.tier{tier}, or ERRATA_JUDGE for tier 1.")
    if chosen.plugin:
        yield _installed_or_absent(chosen.plugin)
        return
    with open_judge(chosen) as judge:
        yield judge


def installed_judge(name: str) -> Judge:
    points = entry_points(group=GROUP)
    if name not in points.names:
        raise ErrataError(
            f"No package has a judge {name!r} in the entry-point group {GROUP}. Install it beside Errata. "
            f"Installed: {', '.join(sorted(points.names)) or 'none'}."
        )
    return cast(Judge, load_plugin(points[name], "judge", ("name", "version"), "judge"))


def _installed_or_absent(name: str) -> Judge:
    try:
        return installed_judge(name)
    except ErrataError as error:
        return _Absent(name, str(error))


@contextmanager
def open_judge(tier: PanelSettings) -> Iterator[Judge]:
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
def open_models(tier: PanelSettings) -> Iterator[list[ModelClient]]:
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
