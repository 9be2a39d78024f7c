"""Kernel ridge regression on sentence vectors, for one task.

Its closed form gives, for free, what it would have said of each remembered case without that case,
so it is never shown the answer that it is judging.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from errata.auditors.judge import Example
from errata.auditors.memory.casebook import PastCase
from errata.auditors.memory.embedder import Vectors

_KERNEL_SHARPNESS = 2.0
_RIDGE = 0.2
_PERSON_WEIGHT = 3.0
# Ridge scores are not probabilities. This gives them the right shape; the judge's record does the rest.
_SCORE_FLOOR, _SCORE_POWER = 0.03, 2.5
_NEAR_IDENTICAL = 0.75
_MAX_NEAR_IDENTICAL = 10
_CLEAR_MAJORITY = 0.7
_NUMBER = re.compile(r"\b(?=\w*\d)\w+")


class Regression:
    """One task's cases, fitted."""

    def __init__(self, cases: Sequence[PastCase], vectors: Vectors, labels: Sequence[str], names: Vectors):
        self.cases = cases
        self.labels = labels
        self.rows = {case.text: row for row, case in enumerate(cases)}
        self.vectors = vectors
        self._columns = {label: column for column, label in enumerate(labels)}
        self._points = np.vstack([vectors, names])  # a label's own name counts as one example of it
        self._by_wording: dict[str, list[PastCase]] = defaultdict(list)
        for case in cases:
            self._by_wording[_wording(case.text)].append(case)

    @cached_property
    def _fit(self) -> tuple[Vectors, Vectors]:
        """The coefficients, and each case's scores with that case left out."""
        columns = np.arange(len(self.labels))
        answers = np.array([*(self._columns.get(case.label, -1) for case in self.cases), *columns])
        targets = (answers[:, None] == columns).astype(np.float32)
        weights = [
            _PERSON_WEIGHT if case.by_person else max(case.confidence, 0.05) ** 3 for case in self.cases
        ]
        kernel = _kernel(self.similarities(self._points))
        kernel[np.diag_indices_from(kernel)] += _RIDGE / np.array(weights + [1.0] * len(self.labels))
        root = _inverse_root(kernel)
        coefficients = root.T @ (root @ targets)
        return coefficients, targets - coefficients / np.einsum("ij,ij->j", root, root)[:, None]

    def similarities(self, vectors: Vectors) -> Vectors:
        """Of each vector to each case, then to each label's name. Many at once cost little more than one."""
        return vectors @ self._points.T

    def holds_no_clue(self, action_id: str, text: str) -> bool:
        """Whether this wording has had several labels and no clear favourite, as "see order 4411" will."""
        alike = self._by_wording.get(_wording(text), [])
        decided = [case for case in alike if case.by_person and case.text == text]
        votes: dict[str, float] = defaultdict(float)
        for case in decided or alike:
            if case.action_id != action_id or len(case.votes) > 1:
                for label, weight in case.votes.items():
                    votes[label] += weight
        return max(votes.values(), default=0) < _CLEAR_MAJORITY * sum(votes.values())

    def chances(self, action_id: str, text: str, similarities: Vectors) -> Vectors:
        """The chance of each of `labels`, without this action's own answer."""
        coefficients, left_out = self._fit
        row = self.rows.get(text)
        own = row if row is not None and self.cases[row].action_id == action_id else None
        chances = _as_chances(_kernel(similarities) @ coefficients if own is None else left_out[own])
        if own is None and row is not None and self.cases[row].by_person:
            return chances
        # Where near-identical texts have no majority, the fit is only following their small differences.
        around = self._labels_around(similarities[: len(self.cases)], own)
        return chances if around is None or around.max() >= 0.5 else (chances + 3 * around) / 4

    def _labels_around(self, similarities: Vectors, own: int | None) -> Vectors | None:
        close = [row for row in np.flatnonzero(similarities >= _NEAR_IDENTICAL).tolist() if row != own]
        votes = np.zeros(len(self.labels), dtype=np.float32)
        for row in sorted(close, key=lambda row: -similarities[row])[:_MAX_NEAR_IDENTICAL]:
            if (case := self.cases[row]).label in self._columns:
                # A person may know what the text doesn't say, so one decision makes no majority.
                votes[self._columns[case.label]] += 0.4 if case.by_person else case.confidence**2
        return votes / votes.sum() if len(close) >= 3 and votes.any() else None

    def misfits(self) -> list[PastCase]:
        """The agent's answers that the other cases speak against, the most strongly first."""
        chances = _as_chances(self._fit[1][: len(self.cases)])
        doubts = [
            (top * (1.01 - case.confidence), case)
            for case, best, top in zip(self.cases, chances.argmax(axis=1), chances.max(axis=1), strict=True)
            if not case.by_person and self.labels[best] != case.label
        ]
        return [case for _, case in sorted(doubts, key=lambda pair: -pair[0])]

    def nearest(self, action_id: str, similarities: Vectors, min_confidence: float) -> Iterator[Example]:
        for row in np.argsort(-similarities[: len(self.cases)]):
            case = self.cases[row]
            if case.confidence >= min_confidence and case.action_id != action_id:
                yield Example(case.action_id, case.text, case.label, float(similarities[row]), case.by_person)


def _kernel(similarities: Vectors) -> Vectors:
    kernel: Vectors = similarities - 1
    kernel *= _KERNEL_SHARPNESS
    return np.exp(kernel, out=kernel)


def _wording(text: str) -> str:
    """The same for texts that differ only in numbers and ids."""
    return _NUMBER.sub("0", text.lower())


def _as_chances(scores: Vectors) -> Vectors:
    weights = (np.maximum(scores, 0) + _SCORE_FLOOR) ** _SCORE_POWER
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _inverse_root(matrix: Vectors) -> Vectors:
    """The inverse of a positive definite matrix's Cholesky factor, by halves.

    numpy's own inverse goes through float64 and is several times slower. Inverting the matrix itself
    by halves is as quick as this, but in float32 it loses all precision.
    """
    if len(matrix) <= 128:
        return np.linalg.inv(np.linalg.cholesky(matrix.astype(np.float64))).astype(np.float32)
    half = len(matrix) // 2
    root = np.zeros_like(matrix)
    root[:half, :half] = upper = _inverse_root(matrix[:half, :half])
    side = matrix[half:, :half] @ upper.T
    root[half:, half:] = lower = _inverse_root(matrix[half:, half:] - side @ side.T)
    root[half:, :half] = -lower @ (side @ upper)
    return root
