"""The memory judge: it labels a text as the similar settled cases were labelled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice

import numpy as np

from errata.auditors.judge import Case, Example, Opinion
from errata.auditors.memory.casebook import Casebook
from errata.auditors.memory.embedder import Embedder, NoEmbedder, Vectors
from errata.auditors.memory.regression import Regression
from errata.auditors.tasks import Task
from errata.schemas.clock import from_micros
from errata.schemas.progress import Progress, silent
from errata.schemas.settings.audit import MemorySettings

MEMORY = "memory"

_NEIGHBOURS = 5
_TASKS_IN_MEMORY = 16
_EMBEDDED_AT_ONCE = 200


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
        self._fitted = lru_cache(_TASKS_IN_MEMORY)(self._fit)

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        by_task = defaultdict(list)
        for case in cases:
            by_task[Task(case.agent, case.action.action_type)].append(case)
        for task, of_task in by_task.items():
            try:
                yield from [self._opinion(self._fitted(task), case) for case in of_task]
            except NoEmbedder as error:
                yield from (Opinion(case.id, "not_evaluated", reason=str(error)) for case in of_task)

    def similar(self, task: Task, action_id: str, text: str, labels: Sequence[str] = ()) -> list[Example]:
        """The nearest settled cases, with the nearest of each of `labels`; none without the embedder."""
        try:
            memory = self._fitted(task)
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

    def misfits(self, task: Task, now: datetime) -> list[str]:
        """The ids of recent actions that the other cases speak against, the most strongly first."""
        try:
            memory = self._fitted(task)
        except NoEmbedder:
            return []
        if memory is None or not memory.labels:
            return []
        latest = min(from_micros(memory.cases[-1].time_us), now)  # imported history has its own present
        window = timedelta(days=self._settings.revisit_days)
        return [case.action_id for case in memory.misfits() if latest - from_micros(case.time_us) < window]

    def _opinion(self, memory: Regression | None, case: Case) -> Opinion:
        if memory is None or len(memory.labels) < 2:
            return Opinion(case.id, "unsure", reason="It knows only one label so far.")
        if memory.holds_no_clue(case.id, case.text):
            return Opinion(case.id, "unsure", reason="The same words have been given different labels.")
        vector = self._vector(memory, case.text)
        chances = dict(zip(memory.labels, memory.chances(case.id, case.text, vector).tolist(), strict=True))
        label = max(chances, key=chances.__getitem__)
        nearest = islice(memory.nearest(case.id, vector, self._settled_from), _NEIGHBOURS)
        evidence = [example for example in nearest if example.answer == label]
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

    def _fit(self, task: Task) -> Regression | None:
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
        return Regression(cases, vectors, labels, names)

    def _vector(self, memory: Regression, text: str) -> Vectors:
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
