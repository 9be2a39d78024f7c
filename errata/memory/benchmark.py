"""Runs the questions past a memory system, and sums up how it did."""

import re
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import get_args

from errata.analytics.statistics import Estimate, wilson_bounds
from errata.evaluation.figures import Figure, bootstrap
from errata.memory.protocol import MemorySystem, Reply, transcript
from errata.memory.questions import Difficulty, Question, Scenario
from errata.schemas.errors import ErrataError

TARGETS: dict[str, tuple[float, float]] = {
    "dates": (0.90, 0.80),
    "entities": (0.85, 0.75),
    "context": (0.80, 0.70),
    "quality_filter": (0.85, 0.75),
    "persona": (0.90, 0.80),
    "reasoning": (0.70, 0.60),
    "overall": (0.80, 0.70),
}
"""Each with its target, and the accuracy below which it fails."""
MAX_SECONDS = 5
MAX_MEMORY_MB = 100
MIN_TOKENS_SAVED = 0.15

_TOKEN = re.compile(r"\w+|\S")


@dataclass(frozen=True, slots=True)
class Attempt:
    number: int
    """The question's, the same in every run."""
    question: Question
    reply: Reply
    is_right: bool
    seconds: float
    tokens_saved: float | None
    error: str | None


def attempts(system: MemorySystem, scenarios: Sequence[Scenario]) -> Iterator[Attempt]:
    """One run. A question that raises counts as wrong; a failure to take the messages ends the run."""
    number = 0
    for scenario in scenarios:
        messages = sorted(scenario.messages, key=lambda message: message.time)
        try:
            system.reset()
            for message in messages:
                system.add(message)
        except Exception as error:  # the system is a user's own code
            raise ErrataError(f"The memory system couldn't take the messages. {_cause(error)}") from error
        history_tokens = len(_TOKEN.findall(transcript(messages)))
        for question in scenario.questions:
            number, query, problem, started = number + 1, scenario.query(question), None, time.perf_counter()
            try:
                given = system.ask(query)
                reply = Reply(answer=given) if isinstance(given, str) else Reply.model_validate(given)
            except Exception as error:
                reply, problem = Reply(answer=""), _cause(error)
            seconds = time.perf_counter() - started
            saved = None if reply.context is None else 1 - len(_TOKEN.findall(reply.context)) / history_tokens
            yield Attempt(
                number, question, reply, question.accepts(reply.answer, query), seconds, saved, problem
            )


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, ErrataError) else f"{type(error).__name__}: {error}"


def peak_memory_mb() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def figures(done: Sequence[Attempt], memory_mb: float | None) -> Iterator[Figure]:
    """Intervals count questions, not attempts: asking again tells nothing about other questions."""
    by_question: dict[int, list[Attempt]] = {}
    for attempt in done:
        by_question.setdefault(attempt.number, []).append(attempt)
    groups = list(by_question.values())
    for name, (target, floor) in TARGETS.items():
        if chosen := [group for group in groups if name in ("overall", group[0].question.category)]:
            yield Figure(name, _accuracy(chosen), at_least=target, fails_below=floor)
    for level in get_args(Difficulty):
        if chosen := [group for group in groups if group[0].question.difficulty == level]:
            yield Figure(level, _accuracy(chosen))
    rated = [found for group in groups if (found := [a for a in group if a.reply.confidence is not None])]
    yield Figure("calibration_gap", bootstrap(rated, lambda sample: _mean_error(sample, 1)))
    yield Figure("brier_score", bootstrap(rated, lambda sample: _mean_error(sample, 2)))
    seconds = [fmean(attempt.seconds for attempt in group) for group in groups]
    yield Figure("seconds_a_question", bootstrap(seconds, fmean), at_most=MAX_SECONDS)
    yield Figure("slowest_seconds", _once(max(attempt.seconds for attempt in done)), at_most=MAX_SECONDS)
    yield Figure("added_memory_mb", _once(memory_mb), at_most=MAX_MEMORY_MB)
    savings = ([a.tokens_saved for a in group if a.tokens_saved is not None] for group in groups)
    saved = bootstrap([fmean(of_question) for of_question in savings if of_question], fmean)
    yield Figure("tokens_saved", saved, at_least=MIN_TOKENS_SAVED)


def _accuracy(groups: list[list[Attempt]]) -> Estimate:
    share = fmean(fmean(attempt.is_right for attempt in group) for group in groups)
    return Estimate(share, *wilson_bounds(share, len(groups)), len(groups))


def _mean_error(groups: Sequence[list[Attempt]], power: int) -> float:
    """Confidence less correctness: its mean is the overconfidence, and its mean square the Brier score."""
    return fmean(((a.reply.confidence or 0) - a.is_right) ** power for group in groups for a in group)


def _once(value: float | None) -> Estimate | None:
    return None if value is None else Estimate(value, value, value, 1)
