"""The memory judge: it labels a text as the similar settled cases were labelled."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice

import numpy as np

from errata.auditors.judge import Case, Example, Opinion
from errata.auditors.memory.casebook import Casebook
from errata.auditors.memory.embedder import Embed, NoEmbedder, RecentVectors, Vectors
from errata.auditors.memory.regression import Regression
from errata.auditors.tasks import Task
from errata.schemas.clock import from_micros
from errata.schemas.progress import Progress, silent
from errata.schemas.settings.audit import MemorySettings

MEMORY = "memory"

_NEIGHBOURS = 5
_TASKS_IN_MEMORY = 16
_EMBEDDED_AT_ONCE = 1000
_COMPARED_AT_ONCE = 250


class MemoryJudge:
    name = MEMORY
    version = "kernel-ridge-1"

    def __init__(
        self,
        casebook: Casebook,
        embed: Embed,
        settings: MemorySettings,
        settled_from: float,
        progress: Progress = silent,
    ) -> None:
        self._casebook = casebook
        self._recent = RecentVectors(embed)
        self._settings = settings
        self._settled_from = settled_from
        self._progress = progress
        self._fitted = lru_cache(_TASKS_IN_MEMORY)(self._fit)

    def judge(self, cases: Sequence[Case]) -> Iterator[Opinion]:
        by_task = defaultdict(list)
        for case in cases:
            by_task[Task(case.agent, case.action.action_type)].append(case)
        self.prepare([(task, case.text) for task, of_task in by_task.items() for case in of_task])
        for task, of_task in by_task.items():
            for start in range(0, len(of_task), _COMPARED_AT_ONCE):
                yield from self._opinions(task, of_task[start : start + _COMPARED_AT_ONCE])

    def prepare(self, texts: Sequence[tuple[Task, str]]) -> None:
        """Embed in one go all that asking about these texts will need, so that the work can be shared."""
        with suppress(NoEmbedder):  # each case will say so
            tasks = dict.fromkeys(task for task, _ in texts)
            self._remember(tasks)
            known = {task for task in tasks if self._casebook.labels(task)}
            self._recent.of(
                [text for task, text in texts if task in known and not self._casebook.has(task, text)]
            )

    def similar(self, task: Task, action_id: str, text: str, labels: Sequence[str] = ()) -> list[Example]:
        """The nearest settled cases, with the nearest of each of `labels`; none without the embedder."""
        try:
            memory = self._fitted(task)
            if memory is None:
                return []
            [similarities] = self._similarities(memory, [text])
        except NoEmbedder:
            return []
        examples: list[Example] = []
        missing = set(labels)
        for example in memory.nearest(action_id, similarities, self._settled_from):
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

    def _opinions(self, task: Task, cases: Sequence[Case]) -> Iterable[Opinion]:
        try:
            memory = self._fitted(task)
            if memory is None or len(memory.labels) < 2:
                return (
                    Opinion(case.id, "unsure", reason="It knows only one label so far.") for case in cases
                )
            rows = self._similarities(memory, [case.text for case in cases])
        except NoEmbedder as error:
            return [Opinion(case.id, "not_evaluated", reason=str(error)) for case in cases]
        return (self._opinion(memory, case, row) for case, row in zip(cases, rows, strict=True))

    def _opinion(self, memory: Regression, case: Case, similarities: Vectors) -> Opinion:
        if memory.holds_no_clue(case.id, case.text):
            return Opinion(case.id, "unsure", reason="The same words have been given different labels.")
        shares = memory.chances(case.id, case.text, similarities).tolist()
        chances = dict(zip(memory.labels, shares, strict=True))
        label = max(chances, key=chances.__getitem__)
        nearest = islice(memory.nearest(case.id, similarities, self._settled_from), _NEIGHBOURS)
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

    def _remember(self, tasks: Iterable[Task]) -> None:
        """Store the vectors that these tasks' past cases lack."""
        texts = [(task, text) for task in tasks for text in self._casebook.unembedded(task)]
        for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
            self._progress("remember", start, len(texts))
            some = texts[start : start + _EMBEDDED_AT_ONCE]
            vectors = self._recent.of([text for _, text in some])
            self._casebook.keep_vectors(
                (task, text, vector.tobytes()) for (task, text), vector in zip(some, vectors, strict=True)
            )

    def _fit(self, task: Task) -> Regression | None:
        self._remember([task])
        cases = self._casebook.cases(task)
        if not cases:
            return None
        packed = b"".join(case.vector or b"" for case in cases)
        vectors = np.frombuffer(packed, dtype=np.float32).reshape(len(cases), -1)
        labels = self._casebook.labels(task) if self._casebook.form(task) else []
        names = self._recent.of([label.replace("_", " ") for label in labels])
        return Regression(cases, vectors, labels, np.stack(names) if names else vectors[:0])

    def _similarities(self, memory: Regression, texts: Sequence[str]) -> Vectors:
        strangers = iter(self._recent.of([text for text in texts if text not in memory.rows]))
        rows = map(memory.rows.get, texts)
        return memory.similarities(
            np.stack([next(strangers) if row is None else memory.vectors[row] for row in rows])
        )
