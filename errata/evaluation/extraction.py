"""How well an agent's dates, entities and pronouns match their labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from errata.analytics.statistics import Estimate, wilson_bounds
from errata.evaluation.figures import Figure
from errata.evaluation.labelled import FEWEST_LABELS
from errata.processors.verification.memory import Entity, entities_in, period_of
from errata.processors.verification.words import words_of
from errata.schemas.errors import BadMessage
from errata.schemas.events.actions import Action

WEIGHTS = {"dates_exact": 0.30, "entity_f1": 0.40, "pronouns_resolved": 0.15, "dates_resolved": 0.15}
TARGETS = {"dates_exact": 0.90, "entity_f1": 0.85}
MAX_TYPES = 20

_MEASURES = (
    *("dates_exact", "dates_within_a_day", "dates_resolved", "pronouns_resolved"),
    *("entity_precision", "entity_recall", "entity_f1"),
)
_PRONOUNS = ("he", "him", "his", "she", "her", "they", "them", "their")


class Tally(NamedTuple):
    """One memory's hits, and its chances of them, by measure."""

    hits: Counter[str]
    chances: Counter[str]

    def add(self, measure: str, hits: int, chances: int = 1) -> None:
        self.hits[measure] += hits
        self.chances[measure] += chances


def extraction_label(row: dict[str, Any]) -> dict[str, Any] | None:
    expected = row.get("expected")
    if expected is None:
        return None
    if not isinstance(expected, dict):
        raise BadMessage("`expected` must be an object")
    if expected.get("resolved_date") is not None and not period_of(expected["resolved_date"]):
        raise BadMessage("`expected.resolved_date` must be a date such as 2026-02-26, or null")
    entities = expected.get("entities", [])
    if not isinstance(entities, list) or sum(bool(e.type) for e in entities_in(entities)) < len(entities):
        raise BadMessage("`expected.entities` must be a list of objects, each with a type and a value")
    return expected


def extraction_figures(labelled: Sequence[tuple[Action, dict[str, Any]]]) -> Iterator[Figure]:
    tallies = [_tally(action, expected) for action, expected in labelled]
    chances = sum((tally.chances for tally in tallies), Counter[str]())
    by_type = [name for name, _ in chances.most_common() if name.startswith("entity_f1:")][:MAX_TYPES]
    shares = {name: _share(name, tallies) for name in (*_MEASURES, *sorted(by_type))}
    for name, share in shares.items():
        yield Figure(name, share, TARGETS.get(name), fewest=FEWEST_LABELS)
    memories = sum(any(tally.chances[name] for name in WEIGHTS) for tally in tallies)
    yield Figure("overall", _overall(shares, memories))


def _share(measure: str, tallies: Sequence[Tally]) -> Estimate | None:
    """The entities of one text stand or fall together, so the interval counts memories (by Kish's size)."""
    chances = [tally.chances[measure] for tally in tallies if tally.chances[measure]]
    if not chances:
        return None
    share = sum(tally.hits[measure] for tally in tallies) / sum(chances)
    effective_size = sum(chances) ** 2 / sum(count**2 for count in chances)
    return Estimate(share, *wilson_bounds(share, effective_size), len(chances))


def _overall(shares: Mapping[str, Estimate | None], memories: int) -> Estimate | None:
    """The weighted mean of the parts that the labels cover, and of their bounds, as if they err together."""
    covered = [(share, weight) for name, weight in WEIGHTS.items() if (share := shares[name])]
    if not covered:
        return None
    columns = zip(*((share.value, share.low, share.high) for share, _ in covered), strict=True)
    value, low, high = (fmean(column, [weight for _, weight in covered]) for column in columns)
    return Estimate(value, low, high, memories)


def _tally(action: Action, expected: dict[str, Any]) -> Tally:
    output = action.output if isinstance(action.output, dict) else {}
    tally = Tally(Counter(), Counter())
    if "resolved_date" in expected:
        given, right = period_of(output.get("resolved_date")), period_of(expected["resolved_date"])
        if given or right:  # an invented date is a wrong date
            off_days = max((right[0] - given[0]).days, (given[1] - right[1]).days) if given and right else 2
            tally.add("dates_exact", off_days <= 0)
            tally.add("dates_within_a_day", off_days <= 1)
        if right:
            tally.add("dates_resolved", given is not None)
    if "entities" in expected:
        _tally_entities(tally, entities_in(output.get("entities")), entities_in(expected["entities"]))
    return tally


def _tally_entities(tally: Tally, given: list[Entity], right: list[Entity]) -> None:
    found, wanted = ({(e.type, *words_of(e.value)): e for e in side} for side in (given, right))
    for key in [*found, *wanted]:
        for measure in ("entity_f1", f"entity_f1:{key[0]}"):
            tally.add(measure, key in found and key in wanted)
    tally.add("entity_precision", len(found.keys() & wanted.keys()), len(found))
    tally.add("entity_recall", len(found.keys() & wanted.keys()), len(wanted))
    for key, entity in wanted.items():
        is_pronoun = entity.is_speaker or entity.is_speakers_group or entity.value.lower() in _PRONOUNS
        if is_pronoun and entity.resolved:
            tally.add("pronouns_resolved", key in found and found[key].referents == entity.referents)
