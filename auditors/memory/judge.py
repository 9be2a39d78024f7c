"""The memory judge: it labels a text as the similar settled cases were labelled.

It is kernel ridge regression on sentence vectors. Its closed form gives, for free, what it would
have said of each remembered case without that case, so it is never shown the answer it is judging.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from errata.auditors.judge import Case, Example, Opinion
from errata.auditors.memory.casebook import Casebook, PastCase
from errata.auditors.memory.embedder import Embedder, NoEmbedder, Vectors
from errata.auditors.tasks import Task
from errata.schemas.progress import Progress, silent
from errata.schemas.settings.audit import MemorySettings

MEMORY = "memory"

_KERNEL_SHARPNESS = 2.0
_RIDGE = 0.2
_PERSON_WEIGHT = 3.0
# Ridge scores are not probabilities. This gives them the right shape; the judge's record does the rest.
_SCORE_FLOOR, _SCORE_POWER = 0.03, 2.5
_NEIGHBOURS = 5
_NEAR_IDENTICAL = 0.75
_TASKS_IN_MEMORY = 16
_EMBEDDED_AT_ONCE = 200


class Recollection:
    """One task's cases, fitted."""

    def __init__(self, cases: Sequence[PastCase], vectors: Vectors, labels: Sequence[str], names: Vectors):
        self.cases = cases
        self.labels = labels
        self.rows = {case.text: row for row, case in enumerate(cases)}
        self.vectors = vectors
        self._columns = {label: column for column, label in enumerate(labels)}
        self._points = np.vstack([vectors, names])  # a label's own name counts as one example of it

    @cached_property
    def _fit(self) -> tuple[Vectors, Vectors]:
        """The coefficients, and each case's scores with that case left out."""
        answers = np.array([*(case.label for case in self.cases), *self.labels])
        targets = (answers[:, None] == np.array(self.labels)).astype(np.float32)
        weights = [
            _PERSON_WEIGHT if case.by_person else max(case.confidence, 0.05) ** 3 for case in self.cases
        ]
        kernel = self._kernel(self._points)
        kernel[np.diag_indices_from(kernel)] += _RIDGE / np.array(weights + [1.0] * len(self.labels))
        root = _inverse_root(kernel)
        coefficients = root.T @ (root @ targets)
        return coefficients, targets - coefficients / np.einsum("ij,ij->j", root, root)[:, None]

    def chances(self, action_id: str, text: str, vector: Vectors) -> Vectors:
        """The chance of each of `labels`, without this action's own answer."""
        coefficients, left_out = self._fit
        row = self.rows.get(text)
        own = row if row is not None and self.cases[row].action_id == action_id else None
        chances = _as_chances(self._kernel(vector) @ coefficients if own is None else left_out[own])
        if own is None and row is not None and self.cases[row].by_person:
            return chances
        # Where near-identical texts have no majority, the label isn't in the text ("order 4411"), and
        # the fit is only following the digits.
        around = self._labels_around(vector, own)
        return chances if around is None or around.max() >= 0.5 else (chances + 3 * around) / 4

    def _labels_around(self, vector: Vectors, own: int | None) -> Vectors | None:
        similarities = self.vectors @ vector
        close = [row for row in np.flatnonzero(similarities >= _NEAR_IDENTICAL).tolist() if row != own]
        votes = np.zeros(len(self.labels), dtype=np.float32)
        for row in sorted(close, key=lambda row: -similarities[row])[: 2 * _NEIGHBOURS]:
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

    def nearest(self, action_id: str, vector: Vectors, min_confidence: float) -> Iterator[Example]:
        similarities = self.vectors @ vector
        for row in np.argsort(-similarities):
            case = self.cases[row]
            if case.confidence >= min_confidence and case.action_id != action_id:
                yield Example(case.action_id, case.text, case.label, float(similarities[row]), case.by_person)

    def _kernel(self, vectors: Vectors) -> Vectors:
        kernel: Vectors = vectors @ self._points.T
        kernel -= 1
        kernel *= _KERNEL_SHARPNESS
        return np.exp(kernel, out=kernel)


class MemoryJudge:
    name = MEMORY
    version = "kernel-ridge-1"

    def __init__(
        self, casebook: Casebook, settings: MemorySettings, settled_from: float, progress: Progress = silent
    ) -> None:
        self._casebook = casebook
        self._settings = settings
        self._settled_from = settled_from
        self._progress = progress
        self._embedder: Embedder | NoEmbedder | None = None
        self._recall = lru_cache(_TASKS_IN_MEMORY)(self._recollect)

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        by_task = defaultdict(list)
        for case in cases:
            by_task[Task(case.agent, case.action.action_type)].append(case)
        for task, of_task in by_task.items():
            try:
                yield from [self._opinion(self._recall(task), case) for case in of_task]
            except NoEmbedder as error:
                yield from (Opinion(case.id, "not_evaluated", reason=str(error)) for case in of_task)

    def similar(self, task: Task, action_id: str, text: str, labels: Sequence[str] = ()) -> list[Example]:
        """The nearest settled cases, with the nearest of each of `labels`; none without the embedder."""
        try:
            memory = self._recall(task)
            if memory is None:
                return []
            nearest = memory.nearest(action_id, self._vector(memory, text), self._settled_from)
        except NoEmbedder:
            return []
        examples: list[Example] = []
        missing = set(labels)
        for example in nearest:
            if example.answer in missing or len(examples) < _NEIGHBOURS:
                examples.append(example)
                missing.discard(example.answer)
            elif not missing:
                break
        return examples

    def misfits(self, task: Task) -> list[PastCase]:
        try:
            memory = self._recall(task)
        except NoEmbedder:
            return []
        return memory.misfits() if memory and memory.labels else []

    def _opinion(self, memory: Recollection | None, case: Case) -> Opinion:
        if memory is None or len(memory.labels) < 2:
            return Opinion(case.id, "unsure", reason="It knows only one label so far.")
        vector = self._vector(memory, case.text)
        chances = dict(zip(memory.labels, memory.chances(case.id, case.text, vector).tolist(), strict=True))
        label = max(chances, key=chances.__getitem__)
        nearest = zip(range(_NEIGHBOURS), memory.nearest(case.id, vector, self._settled_from), strict=False)
        evidence = [example for _, example in nearest if example.answer == label]
        reason = f"Past cases as a whole point to {label}."
        if 0 < 2 * len(evidence) < _NEIGHBOURS:
            reason += f" The closest is {evidence[0].action_id} (similarity {evidence[0].similarity:.2f})."
        elif evidence:
            reason = (
                f"{len(evidence)} of the {_NEIGHBOURS} nearest settled cases are {label},"
                f" such as {evidence[0].action_id}."
            )
        ids = tuple(example.action_id for example in evidence)
        return Opinion(case.id, "label", chances[label], label, chances, reason=reason, evidence=ids)

    def _recollect(self, task: Task) -> Recollection | None:
        cases = self._casebook.cases(task)
        if not cases:
            return None
        new: dict[str, bytes] = {}
        texts = [case.text for case in cases if case.vector is None]
        for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
            self._progress("remember", start, len(texts))
            some = texts[start : start + _EMBEDDED_AT_ONCE]
            embedded = {text: vector.tobytes() for text, vector in zip(some, self._embed(some), strict=True)}
            self._casebook.keep_vectors(task, embedded)
            new |= embedded
        packed = b"".join(case.vector or new[case.text] for case in cases)
        vectors = np.frombuffer(packed, dtype=np.float32).reshape(len(cases), -1)
        labels = self._casebook.labels(task) if self._casebook.form(task) else []
        names = self._embed([label.replace("_", " ") for label in labels]) if labels else vectors[:0]
        return Recollection(cases, vectors, labels, names)

    def _vector(self, memory: Recollection, text: str) -> Vectors:
        row = memory.rows.get(text)
        vector: Vectors = self._embed([text])[0] if row is None else memory.vectors[row]
        return vector

    def _embed(self, texts: Sequence[str]) -> Vectors:
        if self._embedder is None:
            try:
                self._embedder = Embedder(self._settings)
            except NoEmbedder as error:
                self._embedder = error  # one try a night is enough
        if isinstance(self._embedder, NoEmbedder):
            raise NoEmbedder(str(self._embedder))
        return self._embedder.embed(texts)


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
