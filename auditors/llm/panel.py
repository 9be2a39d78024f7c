"""Several models asked in parallel, answering as one judge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import fsum

from errata.auditors.judge import Case, Opinion
from errata.auditors.llm.judge import LlmJudge
from errata.auditors.llm.parallel import map_unordered


@dataclass(frozen=True, slots=True)
class Seat:
    judge: LlmJudge
    weight: float


@dataclass(frozen=True, slots=True)
class _Vote:
    name: str
    weight: float
    opinion: Opinion

    @property
    def verdict(self) -> str:
        opinion = self.opinion
        detail = opinion.label or opinion.first_wrong_step
        return opinion.stance if detail is None else f"{opinion.stance} {detail}"


class Panel:
    """Gives a verdict that has `min_agreement` of the weight behind it; a split is "unsure"."""

    version = LlmJudge.version

    def __init__(self, seats: Sequence[Seat], min_agreement: float) -> None:
        self.clients = [seat.judge.client for seat in seats]
        self._seats = seats
        self._min_agreement = min_agreement

    @property
    def name(self) -> str:
        return " + ".join(sorted(seat.judge.name for seat in self._seats))

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        return map_unordered(self.opinion, cases, min(seat.judge.concurrency for seat in self._seats))

    def opinion(self, case: Case) -> Opinion:
        def ask(index: int) -> tuple[int, _Vote]:
            seat = self._seats[index]
            return index, _Vote(seat.judge.name, seat.weight, seat.judge.opinion(case))

        by_seat = dict(map_unordered(ask, range(len(self._seats)), len(self._seats)))
        votes = [by_seat[index] for index in sorted(by_seat)]
        return replace(
            self._decide(case, votes),
            tokens=sum(vote.opinion.tokens for vote in votes),
            duration_ms=max(vote.opinion.duration_ms or 0 for vote in votes),
        )

    def _decide(self, case: Case, votes: list[_Vote]) -> Opinion:
        sides: defaultdict[str, list[_Vote]] = defaultdict(list)
        for vote in votes:
            sides[vote.verdict].append(vote)
        absent = sides.pop("not_evaluated", [])
        leading = max(sides.values(), key=_weight, default=[])
        agreement = _weight(leading) / _weight(votes)
        if agreement >= self._min_agreement:
            return replace(_merged(leading, votes), agreement=agreement)
        if _weight(leading + absent) / _weight(votes) >= self._min_agreement:
            return absent[0].opinion  # The missing votes could settle it, so it is asked again.
        split = "; ".join(f"{vote.name}: {vote.verdict}" for vote in votes)
        return Opinion(case.id, "unsure", reason=f"The panel is split ({split}).", agreement=agreement)


def _weight(votes: Sequence[_Vote]) -> float:
    return fsum(vote.weight for vote in votes)


def _merged(leading: list[_Vote], votes: list[_Vote]) -> Opinion:
    """The weightiest member's words, with the whole panel's weighted probabilities."""
    spokesman = max(leading, key=lambda vote: vote.weight).opinion
    measured = [vote for vote in votes if vote.opinion.probabilities]
    shares: defaultdict[str, float] = defaultdict(float)
    for vote in measured:
        for label, share in vote.opinion.probabilities.items():
            shares[label] += share * vote.weight / _weight(measured)
    confidence = shares.get(spokesman.label or spokesman.stance)
    return replace(spokesman, confidence=confidence and min(confidence, 1.0), probabilities=dict(shares))
