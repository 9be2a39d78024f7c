"""How much a session resembles its agent's failed ones. The score orders a list, and is never a verdict."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from errata.auditors.outcomes.labelled import Labelled, names_of, requests_of, text_of
from errata.schemas.events.actions import Action

MIN_OF_EACH = 20
"""Failed sessions, and successful ones."""
FOLDS = 5
MAX_TERMS = 2_000
MAX_TEXT_CHARS = 2_000

_MIN_SESSIONS_A_TERM = 5
_RIDGE = 2.0
_WEIGHT_OF_LENGTH = 0.3
_SPLITS = 3
"""With few requests, one split into folds can move the AUROC by 0.05."""
_RESAMPLES = 400

Vector = NDArray[np.float64]


class Traits(NamedTuple):
    words: Counter[str]
    deeds: Counter[str]
    length: int


def traits_of(actions: Sequence[Action]) -> Traits:
    """The user's words are left out: they name the request, and say little of how it was handled."""
    traits, previous = Traits(Counter(), Counter(), len(actions)), ""
    for action in actions:
        if action.action_type == "message":
            traits.words.update(re.findall(r"[^\W\d_]{3,}", text_of(action)[:MAX_TEXT_CHARS].lower()))
        elif action.action_type != "user_message":
            tool = action.tool or action.action_type
            traits.deeds.update([tool, f"{previous} then {tool}", *[f"{tool} failed"] * bool(action.error)])
            previous = tool
    traits.deeds.update(
        {f"by {name}" for action in actions for name in (action.model, action.version) if name}
    )
    return traits


class Model:
    """Ridge regression on TF-IDF, which has a closed form and so gives the same order every time."""

    def __init__(self, sessions: Sequence[Traits], failed: Sequence[bool]) -> None:
        self._weights = [_rarities(s.words for s in sessions), _rarities(s.deeds for s in sessions)]
        lengths = np.log1p([session.length for session in sessions])
        self._length_scale = _WEIGHT_OF_LENGTH / (lengths.std() or 1)
        rows, labels = self._rows(sessions), np.array(failed, dtype=float)
        self._centre = rows.mean(axis=0)
        rows -= self._centre
        self._slopes = rows.T @ np.linalg.solve(
            rows @ rows.T + _RIDGE * np.eye(len(rows)), labels - labels.mean()
        )

    def risks(self, sessions: Sequence[Traits]) -> Vector:
        """0 for an average session, and above it for one that is more like the failed ones."""
        return np.asarray((self._rows(sessions) - self._centre) @ self._slopes)

    def _rows(self, sessions: Sequence[Traits]) -> Vector:
        words, deeds = self._weights
        lengths = np.log1p([[session.length] for session in sessions]) * self._length_scale
        return np.hstack(
            [
                _tf_idf([s.words for s in sessions], words),
                _tf_idf([s.deeds for s in sessions], deeds),
                lengths,
            ]
        )


@dataclass(frozen=True)
class Trial:
    """On sessions held aside, the chance that a failed one ranks above a successful one."""

    auroc: float
    auroc_of_length: float
    least_gain: float
    """The model gains this much over length in nine of ten resamples of the requests."""

    @property
    def beats_length(self) -> bool:
        return self.least_gain > 0


def trial(sessions: Sequence[Traits], failed: Sequence[bool], requests: Sequence[str]) -> Trial | None:
    """None with too few outcomes."""
    labels, names = np.array(failed, dtype=bool), sorted(set(requests))
    if min(labels.sum(), (~labels).sum()) < MIN_OF_EACH or len(names) < 2 * FOLDS:
        return None
    places = {name: place for place, name in enumerate(names)}
    groups = np.array([places[request] for request in requests])
    risks, lengths = np.zeros(len(labels)), np.array([session.length for session in sessions], dtype=float)
    chance = np.random.default_rng(0)
    for _ in range(_SPLITS):
        folds = chance.permutation(len(names))[groups] % FOLDS
        for fold in range(FOLDS):
            taught, aside = np.flatnonzero(folds != fold).tolist(), np.flatnonzero(folds == fold).tolist()
            model = Model([sessions[n] for n in taught], list(labels[taught]))
            risks[aside] += model.risks([sessions[n] for n in aside])
    draws = chance.multinomial(len(names), [1 / len(names)] * len(names), _RESAMPLES)
    weights = np.vstack([np.ones(len(labels)), draws[:, groups]])
    by_risk, by_length = _aurocs(risks, labels, weights), _aurocs(lengths, labels, weights)
    return Trial(by_risk[0], by_length[0], float(np.quantile((by_risk - by_length)[1:], 0.1)))


@dataclass(frozen=True)
class Ranking:
    model: Model | None
    """Only where it beats a session's length."""
    trial: Trial | None

    def score(self, actions: Sequence[Action]) -> float:
        return round(float(self.model.risks([traits_of(actions)])[0]), 4) if self.model else len(actions)

    def __str__(self) -> str:
        if self.trial is None:
            return f"by length, until {MIN_OF_EACH} sessions have failed and {MIN_OF_EACH} succeeded"
        figures = (
            f"AUROC {self.trial.auroc:.2f} on sessions held aside, against {self.trial.auroc_of_length:.2f}"
        )
        if self.model is None:
            return f"by length, since a learned risk was not clearly better ({figures})"
        return f"by a risk learned from its outcomes ({figures} for length)"


def learn(labelled: Iterable[Labelled], *, early: bool = False) -> Ranking:
    """An `early` ranking is for sessions still running, and learns from the first half of each."""
    sessions, failed, names = [], [], []
    for each in labelled:
        sessions.append(traits_of(each.actions[: (len(each.actions) + 1) // 2] if early else each.actions))
        failed.append(each.failed)
        names.append(names_of(each.actions))
    tried = trial(sessions, failed, requests_of(names))
    return Ranking(Model(sessions, failed) if tried and tried.beats_length else None, tried)


def _aurocs(scores: Vector, failed: NDArray[np.bool_], weights: Vector) -> Vector:
    """One for each row of weights."""
    wins = (np.sign(scores[failed][:, None] - scores[~failed]) + 1) / 2
    bad, good = weights[:, failed], weights[:, ~failed]
    return np.asarray(((bad @ wins) * good).sum(axis=1) / np.maximum(bad.sum(axis=1) * good.sum(axis=1), 1))


def _rarities(bags: Iterable[Counter[str]]) -> dict[str, float]:
    spread, total = Counter[str](), 0
    for bag in bags:
        spread.update(bag.keys())
        total += 1
    common = sorted(spread.items(), key=lambda item: (-item[1], item[0]))[:MAX_TERMS]
    return {term: 1 + math.log(total / count) for term, count in common if count >= _MIN_SESSIONS_A_TERM}


def _tf_idf(bags: Sequence[Counter[str]], rarities: dict[str, float]) -> Vector:
    columns, rows = (
        {term: column for column, term in enumerate(rarities)},
        np.zeros((len(bags), len(rarities))),
    )
    for row, bag in zip(rows, bags, strict=True):
        for term in bag.keys() & columns.keys():
            row[columns[term]] = (1 + math.log(bag[term])) * rarities[term]
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))
